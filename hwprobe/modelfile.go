package hwprobe

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	gguf "github.com/gpustack/gguf-parser-go"
	"github.com/ollama/ollama/fs/ggml"
)

// ModelFile describes a GGUF model from its metadata.
type ModelFile struct {
	// Path is the model's only file or its first shard.
	Path         string `json:"path"`
	Shards       int    `json:"shards"`
	Size         uint64 `json:"size"`
	Architecture string `json:"architecture"`
	Quantization string `json:"quantization"`
	Parameters   uint64 `json:"parameters"`
	Layers       int    `json:"layers"`
	// TrainedContext is the longest context that the model was trained on.
	TrainedContext int `json:"trained_context"`

	file  *gguf.GGUFFile
	shape gguf.GGUFArchitecture
	// blockSizes include expertSizes.
	blockSizes, expertSizes []uint64
}

// Inspect reads the metadata of the GGUF file at path, or of all the shards
// of which it is the first. It loads no weights. An error names the file at fault.
func Inspect(path string) (*ModelFile, error) {
	shards := gguf.CompleteShardGGUFFilename(path)
	if shards == nil {
		shards = []string{path}
	} else if shards[0] != path {
		return nil, fmt.Errorf("%s is not the first shard of its model: give %s", path, shards[0])
	}
	var size uint64
	for _, shard := range shards {
		n, err := checkShard(shard)
		if errors.Is(err, fs.ErrNotExist) && shard != path {
			return nil, fmt.Errorf("shard %s is missing: download all %d shards into one folder", shard, len(shards))
		}
		if err != nil {
			return nil, err
		}
		size += n
	}

	// Unmapped, each token of the vocabulary costs two system calls. Not every file system can map.
	file, err := gguf.ParseGGUFFile(path, gguf.SkipLargeMetadata(), gguf.UseMMap())
	if err != nil {
		file, err = gguf.ParseGGUFFile(path, gguf.SkipLargeMetadata())
	}
	if err != nil {
		return nil, fmt.Errorf("%s is truncated or damaged (%w): download it again", damagedShard(shards), err)
	}
	if kv, split := file.Header.MetadataKV.Get("split.count"); split && len(shards) == 1 && kv.ValueType == gguf.GGUFMetadataValueTypeUint16 && kv.ValueUint16() > 1 {
		return nil, fmt.Errorf("%s is one shard of a split model: name the first like model-00001-of-%05d.gguf, and the others to match", path, kv.ValueUint16())
	}
	shape := file.Architecture()
	if shape.Type != "model" || shape.BlockCount == 0 || shape.MaximumContextLength == 0 {
		return nil, fmt.Errorf("%s holds no language model, but perhaps an adapter or a projector: give the model's own file", path)
	}
	blocks, experts := blockSizes(file, int(shape.BlockCount))
	return &ModelFile{
		Path:           path,
		Shards:         len(shards),
		Size:           size,
		Architecture:   shape.Architecture,
		Quantization:   file.Metadata().FileTypeDescriptor,
		Parameters:     uint64(file.ModelParameters),
		Layers:         int(shape.BlockCount),
		TrainedContext: int(shape.MaximumContextLength),
		file:           file,
		shape:          shape,
		blockSizes:     blocks,
		expertSizes:    experts,
	}, nil
}

// checkShard returns the size of a file that begins as GGUF does.
func checkShard(path string) (uint64, error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, fmt.Errorf("read the model: %w", err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return 0, fmt.Errorf("read the model: %w", err)
	}
	if info.IsDir() {
		return 0, fmt.Errorf("%s is a folder: give the .gguf file in it", path)
	}
	magic := make([]byte, 4)
	if _, err := io.ReadFull(f, magic); err != nil {
		return 0, fmt.Errorf("%s is truncated, at %d bytes: download it again", path, info.Size())
	}
	if string(magic) != "GGUF" {
		return 0, fmt.Errorf("%s is not a GGUF file: get one with `nightjar models pull`", path)
	}
	return uint64(info.Size()), nil
}

// damagedShard finds the file that gguf-parser-go, which reads a set as a
// whole, refused. It falls back on the first.
func damagedShard(shards []string) string {
	for _, shard := range shards[1:] {
		if !complete(shard) {
			return shard
		}
	}
	return shards[0]
}

func complete(shard string) bool {
	f, err := os.Open(shard)
	if err != nil {
		return false
	}
	defer f.Close()
	model, err := ggml.Decode(f, 0)
	info, statErr := f.Stat()
	return err == nil && statErr == nil && model.Length <= info.Size()
}
