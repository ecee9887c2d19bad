// Command commands times each of nightjar's commands on a small and a large
// input, and prints a Markdown table. It needs no network.
//
//	make && go run ./bench/commands -small-model FILE.gguf -large-model FILE.gguf bin/nightjar
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
)

var (
	tasks      = flag.Int("tasks", 10_000, "how many tasks the large journal has")
	files      = flag.Int("files", 20_000, "how many source files the large repository has")
	smallModel = flag.String("small-model", "", "a small GGUF `file` to fit")
	largeModel = flag.String("large-model", "", "a larger GGUF `file` to fit")
	runs       = flag.Int("runs", 7, "how often a quick command is timed")
	slowRuns   = flag.Int("slow-runs", 3, "how often the start of a run is timed")
	keep       = flag.Bool("keep", false, "keep the generated projects, to profile on")
)

const fewTasks, fewFiles = 10, 20

func main() {
	flag.Parse()
	if flag.NArg() != 1 || min(*runs, *slowRuns, *tasks, *files) < 1 || (*smallModel == "") != (*largeModel == "") {
		log.Fatal("give the path of nightjar, counts of at least 1, and both models or neither")
	}
	if err := measure(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func measure(program string) error {
	program, err := filepath.Abs(program)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "nightjar-bench")
	if err != nil {
		return err
	}
	if *keep {
		log.Print("the projects are kept in ", scratch)
	} else {
		defer os.RemoveAll(scratch)
	}
	server := newStandIn()
	defer server.Close()
	b := bench{program: program, scratch: scratch, server: server}

	fmt.Println("| Command | Input | Small | Large | CPU, large |\n|---|---|--:|--:|--:|")
	input := func(small, large int, unit string) string {
		return fmt.Sprintf("%d or %s %s", small, humanize.Comma(int64(large)), unit)
	}
	if err := compare(input(fewTasks, *tasks, "tasks"), fewTasks, *tasks, b.timeJournal); err != nil {
		return err
	}
	if err := compare(input(fewFiles, *files, "files"), fewFiles, *files, b.timeRepository); err != nil || *smallModel == "" {
		return err
	}
	small, smallErr := os.Stat(*smallModel)
	large, largeErr := os.Stat(*largeModel)
	if err := errors.Join(smallErr, largeErr); err != nil {
		return err
	}
	return compare(humanize.IBytes(uint64(small.Size()))+" or "+humanize.IBytes(uint64(large.Size())), *smallModel, *largeModel, b.timeModel)
}

// compare times the same commands on two inputs, and prints a row for each.
func compare[T any](input string, small, large T, suite func(*sheet, T) error) error {
	var a, b sheet
	if err := suite(&a, small); err != nil {
		return err
	}
	if err := suite(&b, large); err != nil {
		return err
	}
	for _, name := range a.names {
		fmt.Printf("| %s | %s | %s | %s | %s |\n", name, input, median(a.wall[name]), median(b.wall[name]), median(b.cpu[name]))
	}
	return nil
}
