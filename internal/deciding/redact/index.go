package redact

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
)

// index finds any number of needles in a text, in time that hardly depends on them.
type index struct {
	needles []string // sorted, unless fresh
	fresh   bool
	// heads has a bit for each needle's first bytes, which rules out most places at once.
	heads []uint64
}

const (
	headBits = 24
	// overlap is the most by which two needles can overlap and both be found.
	// Without a bound, a needle of one repeated letter would take quadratic time.
	overlap = 256
	// deepest is the most encodings that are undone, one within the other.
	deepest = 4
)

// span is a range of bytes in a text.
type span struct{ from, to int }

func (x *index) add(needle string) {
	needle = decode(needle, spacing)
	if len(needle) < shortest || strings.TrimSpace(needle) == "" {
		return
	}
	if x.heads == nil {
		x.heads = make([]uint64, 1<<headBits/64)
	}
	if strings.HasPrefix(needle, "  ") { // at the start of a line these become one
		x.add(" " + strings.TrimLeft(needle, " "))
	}
	word, bit := head(needle)
	x.heads[word] |= bit
	x.needles = append(x.needles, needle)
	x.fresh = true
}

func head(text string) (word, bit uint64) {
	var hash uint64
	for i := range shortest {
		hash = hash<<8 | uint64(text[i])
	}
	hash = hash * 0x9e3779b97f4a7c15 >> (64 - headBits)
	return hash / 64, 1 << (hash % 64)
}

// search returns where the needles are in text, in order and in whatever
// encoding. It decodes the text, since a needle has too many forms to list.
func (x *index) search(text string) []span {
	if x.fresh {
		slices.Sort(x.needles)
		x.needles = slices.Compact(x.needles)
		x.fresh = false
	}
	seed := maphash.MakeSeed()
	seen := map[uint64]bool{}
	var within func(text string, depth int) []span
	within = func(text string, depth int) []span {
		hash := maphash.String(seed, text)
		if len(text) < shortest || seen[hash] { // two decoders often give the same in either order
			return nil
		}
		seen[hash] = true
		spans := through(text, spacing, x.find)
		if depth == deepest {
			return spans
		}
		deeper := func(text string) []span { return within(text, depth+1) }
		for _, d := range escapes {
			spans = append(spans, through(text, d, func(decoded string) []span {
				if decoded == text {
					return nil
				}
				return deeper(decoded)
			})...)
		}
		for skip := range 4 {
			spans = append(spans, through(text, base64From(skip), func(decoded string) []span {
				// Most of it is noise, in which nothing more is encoded.
				return append(through(decoded, spacing, x.find), through(decoded, printable, deeper)...)
			})...)
		}
		return spans
	}
	return merged(within(text, 0))
}

// find returns where the needles are in text as it stands.
func (x *index) find(text string) (spans []span) {
	for i := 0; i+shortest <= len(text); i++ {
		if word, bit := head(text[i:]); x.heads[word]&bit == 0 {
			continue
		}
		if n := x.longest(text[i:]); n > 0 {
			spans = append(spans, span{i, i + n})
			i += max(0, n-overlap)
		}
	}
	return spans
}

// longest measures the longest needle that text starts with, whole or cut short by an ellipsis.
func (x *index) longest(text string) int {
	for rest := text; len(rest) >= shortest; {
		i, whole := slices.BinarySearch(x.needles, rest)
		if whole {
			return len(rest)
		}
		var below, above int
		if i > 0 {
			below = shared(x.needles[i-1], rest)
		}
		if i < len(x.needles) {
			above = shared(x.needles[i], rest)
		}
		if n := max(below, above); n >= shortest && (strings.HasPrefix(text[n:], "...") || strings.HasPrefix(text[n:], "…")) {
			return n
		}
		rest = rest[:below] // any needle that rest starts with is a prefix of the one below it
	}
	return 0
}

func shared(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// merged sorts spans, and joins those that overlap.
func merged(spans []span) (out []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	for _, s := range spans {
		if last := len(out) - 1; last >= 0 && s.from < out[last].to {
			out[last].to = max(out[last].to, s.to)
		} else {
			out = append(out, s)
		}
	}
	return out
}
