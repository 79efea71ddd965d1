package redact

import (
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// A decoder undoes one encoding wherever it finds it. It emits the result in
// order, as pieces that each stand for a span of the text. A piece as long as
// its span stands for it byte by byte.
type decoder func(text string, emit func(piece string, at span))

func decode(text string, d decoder) string {
	var out strings.Builder
	d(text, func(piece string, _ span) { out.WriteString(piece) })
	return out.String()
}

// through searches the decoded text, and returns the spans of the text itself.
func through(text string, d decoder, search func(string) []span) (spans []span) {
	found := merged(search(decode(text, d)))
	if len(found) == 0 {
		return nil
	}
	offset := 0
	d(text, func(piece string, at span) {
		start := offset
		for offset += len(piece); len(found) > 0 && found[0].from < offset; found = found[1:] {
			hit := at
			if len(piece) == at.to-at.from {
				hit = span{at.from + max(found[0].from-start, 0), at.to - max(offset-found[0].to, 0)}
			}
			if found[0].from >= start {
				spans = append(spans, hit)
			}
			spans[len(spans)-1].to = hit.to
			if found[0].to > offset {
				break
			}
		}
	})
	return spans
}

// replacing makes a decoder of read, which gets the text from each of the marks
// on, and says what its first n bytes stand for. It gives 0 for no escape.
func replacing(marks string, read func(text string) (piece string, n int)) decoder {
	return func(text string, emit func(string, span)) {
		done := 0
		for i := 0; ; {
			next := strings.IndexAny(text[i:], marks)
			if next < 0 {
				break
			}
			i += next
			piece, n := read(text[i:])
			if n > 0 {
				emit(text[done:i], span{done, i})
				emit(piece, span{i, i + n})
				done = i + n
			}
			i += max(n, 1)
		}
		emit(text[done:], span{done, len(text)})
	}
}

var escapes = []decoder{backslashes, percent, quotes}

// spacing makes text alike however it is indented or folded, and whether or not
// a query string has made a plus of each space. Needles go through it too.
var spacing = replacing("+\r\n", func(text string) (string, int) {
	if text[0] == '+' {
		return " ", 1
	}
	return " ", len(text) - len(strings.TrimLeft(text, " +\t\r\n"))
})

var percent = replacing("%", func(text string) (string, int) {
	if b, ok := hex(text, 1, 2); ok {
		return oneByte(byte(b)), 3
	}
	return "", 0
})

// quotes undoes YAML's single quotes and HTML's entities.
var quotes = replacing("'&", func(text string) (string, int) {
	if strings.HasPrefix(text, "''") {
		return "'", 2
	}
	entity := text[:strings.IndexByte(text[:min(len(text), 10)], ';')+1]
	if piece := html.UnescapeString(entity); text[0] == '&' && utf8.RuneCountInString(piece) == 1 {
		return piece, len(entity)
	}
	return "", 0
})

var letters = map[byte]string{
	'0': "\x00", 'a': "\a", 'b': "\b", 'e': "\x1b", 'f': "\f", 'n': "\n", 'r': "\r", 't': "\t", 'v': "\v",
	'N': "\u0085", '_': "\u00a0", 'L': "\u2028", 'P': "\u2029",
}

// backslashes undoes the escapes of JSON, YAML, Go and shells.
var backslashes = replacing(`\`, func(text string) (string, int) {
	if len(text) < 2 {
		return "", 0
	}
	switch text[1] {
	case '\n':
		return "", len(text) - len(strings.TrimLeft(text[2:], " \t"))
	case 'x':
		if b, ok := hex(text, 2, 2); ok {
			return oneByte(byte(b)), 4
		}
	case 'U':
		if r, ok := hex(text, 2, 8); ok {
			return string(r), 10
		}
	case 'u':
		r, ok := hex(text, 2, 4)
		if low, paired := hex(text, 8, 4); ok && paired && utf16.IsSurrogate(r) {
			return string(utf16.DecodeRune(r, low)), 12
		} else if ok {
			return string(r), 6
		}
	}
	if piece, found := letters[text[1]]; found {
		return piece, 2
	}
	return text[1:2], 2
})

func hex(text string, at, digits int) (rune, bool) {
	if len(text) < at+digits {
		return 0, false
	}
	n, err := strconv.ParseUint(text[at:at+digits], 16, 31)
	return rune(n), err == nil
}

func oneByte(b byte) string { return string([]byte{b}) }

// sextets holds one more than each letter's value, in the standard alphabet and that for URLs.
var sextets = func() (table [256]byte) {
	for i, letter := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" {
		table[letter] = byte(i + 1)
	}
	table['-'] = table['+']
	table['_'] = table['/']
	return table
}()

// base64From decodes each run of base64's letters but for the first few, since
// the encoding need not start where the run does. A run goes on past line breaks.
func base64From(skip int) decoder {
	return func(text string, emit func(string, span)) {
		for start := 0; start < len(text); start++ {
			end, count := runOfBase64(text, start)
			if count-skip >= shortest*4/3 {
				decodeRun(text, span{start, end}, skip, emit)
			}
			start = end
		}
	}
}

func runOfBase64(text string, start int) (end, count int) {
	end = start
	broken := false
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case sextets[c] > 0:
			end = i + 1
			count++
			broken = false
		case count > 0 && (c == '\n' || c == '\r' || broken && (c == ' ' || c == '\t')):
			broken = true
		default:
			return end, count
		}
	}
	return end, count
}

func decodeRun(text string, run span, skip int, emit func(string, span)) {
	var bits, held uint
	last := run.from
	for i := run.from; i < run.to; i++ {
		if sextets[text[i]] == 0 {
			continue
		}
		skip--
		if skip >= 0 {
			continue
		}
		bits = bits<<6 | uint(sextets[text[i]]-1)
		held += 6
		if held >= 8 {
			held -= 8
			at := span{last, i + 1}
			if at.to == run.to {
				at.to = len(text) - len(strings.TrimLeft(text[run.to:], "="))
			}
			emit(oneByte(byte(bits>>held)), at)
		}
		last = i
	}
	emit("\x00", span{run.to, run.to}) // keeps the runs apart
}

// printable keeps the stretches that read as text.
func printable(text string, emit func(string, span)) {
	start := 0
	keep := func(end int) {
		if end-start > shortest {
			emit(text[start:end], span{start, end})
			emit("\x00", span{end, end})
		}
	}
	for i, r := range text {
		if r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) {
			keep(i)
			_, size := utf8.DecodeRuneInString(text[i:])
			start = i + size
		}
	}
	keep(len(text))
}
