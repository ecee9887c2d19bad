package repomap

import (
	"encoding/binary"
	"slices"
	"sort"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// keySize is the bytes kept of a stem's hash. Among a million stems, a word has one chance in a million of a false match.
const keySize = 5

// wordSet holds the keys of a text's stems, sorted and end to end, so that it is searched as it was loaded.
type wordSet string

func newWordSet(text string) wordSet {
	hashes := make([]uint64, 0, len(text)/8)
	var recent [512]uint64 // code repeats its words, and a repeat need not be stemmed
	for word := range split(text) {
		spelling := hashOf(word)
		slot := &recent[spelling%uint64(len(recent))]
		if *slot == spelling {
			continue
		}
		*slot = spelling
		if word = strings.ToLower(word); !filler[word] {
			hashes = append(hashes, hashOf(stem(word)))
		}
	}
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	keys := make([]byte, 0, keySize*len(hashes)+8)
	for _, hash := range hashes {
		keys = appendKey(keys, hash)
	}
	return wordSet(keys)
}

func hashOf(word string) uint64 { return xxhash.Sum64String(word) }

func appendKey(keys []byte, hash uint64) []byte {
	return binary.BigEndian.AppendUint64(keys, hash)[:len(keys)+keySize]
}

func keyOf(stem string) wordSet { return wordSet(appendKey(nil, hashOf(stem))) }

func (s wordSet) has(key wordSet) bool {
	_, found := sort.Find(len(s)/keySize, func(i int) int { return strings.Compare(string(key), string(s[i*keySize:][:keySize])) })
	return found
}
