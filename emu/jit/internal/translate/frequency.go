package translate

// trips is a guess at how often a loop goes round each time that it is entered.
const trips = 8

// orient makes a fork's likelier side its next, which the host falls through to.
// A back edge is always that side: it checks the budget, and that check's jump
// can then be the one that closes the loop.
func (c *compiler) orient(n *node) {
	const clearMajority = 1.5
	n.shares = c.estimateShares(n)
	if goesBack(n, n.taken) || !goesBack(n, n.next) && n.shares[1] > clearMajority*n.shares[0] {
		n.next, n.taken, n.test.want = n.taken, n.next, !n.test.want
		n.shares[0], n.shares[1] = n.shares[1], n.shares[0]
	}
}

func (c *compiler) estimateShares(n *node) [2]float32 {
	switch nextStays, takenStays := n.loop.contains(n.next), n.loop.contains(n.taken); {
	case n.taken.rare:
		return [...]float32{1, 1.0 / (trips * trips)}
	case !nextStays:
		return [...]float32{1.0 / trips, 1}
	case !takenStays:
		return [...]float32{1, 1.0 / trips}
	case len(n.instrs) == 0:
		return [...]float32{0.5, 0.5}
	}
	// The profile is of a few runs, so it only shifts an even guess. Either side may
	// also be reached in other ways, so its count is believed only if it is below the fork's.
	const doubt = 4
	runs := n.runs
	next, taken := min(n.next.runs, runs), runs
	if len(n.taken.instrs) > 0 {
		taken = min(n.taken.runs, runs)
	}
	switch {
	case next < runs:
		taken = runs - next
	case taken < runs:
		next = runs - taken
	}
	ahead := float32(next+doubt) / float32(next+taken+2*doubt)
	return [...]float32{ahead, 1 - ahead}
}

// share is how much of a block's traffic takes one of its edges.
func (n *node) share(to *node) float32 {
	switch {
	case n.ending == forks && to == n.next:
		return n.shares[0]
	case n.ending == forks:
		return n.shares[1]
	case n.ending == switches:
		return 1 / float32(len(n.cases))
	}
	return 1
}

func (n *node) passOnFrequency() {
	if n.isHeader() {
		n.frequency = max(n.frequency, 1.0/trips) * trips
	}
	for to := range n.successors {
		to.arrivals++
		if !goesBack(n, to) {
			to.frequency += n.frequency * n.share(to)
		}
	}
}
