//go:build llama

package llama

import (
	"math"
	"time"
)

// costs learns what a batch of written tokens takes on this machine, in single steps. It
// differs by several times: two cores are short of arithmetic, and many cores or a GPU of bandwidth.
type costs struct {
	// step is the seconds that one row takes, or zero until one was timed.
	step float64
	// prices are those of a batch's parts.
	prices [4]float64
}

func newCosts(onGPU bool) costs {
	if onGPU {
		return costs{prices: [4]float64{1, 0.8, 0.2, 0.05}}
	}
	return costs{prices: [4]float64{0.45, 5.3, 1.75, 0.55}}
}

// parts counts a batch's fixed work, and its rows as ggml's CPU kernels take them: in sixteens, then fours, then singly.
func parts(rows int) [4]int { return [4]int{1, rows / 16, rows % 16 / 4, rows % 4} }

func (c *costs) of(rows int) (steps float64) {
	if rows == 1 {
		return 1
	}
	for i, n := range parts(rows) {
		steps += c.prices[i] * float64(n)
	}
	return steps
}

// observe corrects each price by its share of a batch. One stall moves them little.
func (c *costs) observe(rows int, took time.Duration) {
	const rate, mostError = 0.2, 1.5
	steps := c.of(rows)
	if c.step == 0 {
		c.step = took.Seconds() / steps
		return
	}
	ratio := min(max(took.Seconds()/(c.step*steps), 1/mostError), mostError)
	if rows == 1 {
		c.step *= math.Pow(ratio, rate)
		return
	}
	for i, n := range parts(rows) {
		c.prices[i] *= math.Pow(ratio, rate*c.prices[i]*float64(n)/steps)
	}
}
