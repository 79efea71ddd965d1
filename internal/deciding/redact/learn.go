package redact

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// learn notes a key of a Secret, and its value unless that is nil.
func (s *Secrets) learn(key string, node any, encoded bool) {
	if _, value, joined := cutJoined(key); joined {
		s.add(value)
		s.index.add(`"` + key + `"`) // as the server quotes it, however short the value
		s.index.add("[" + key + "]")
	}
	switch node := node.(type) {
	case nil:
	case string:
		value := node
		if decoded, err := base64.StdEncoding.DecodeString(node); err == nil && encoded {
			value = string(decoded)
		}
		s.add(value)
		if len(value) < shortest && value != "" {
			// As the server quotes a request or a field, even a short value is unmistakable.
			s.index.add(`Invalid value: "` + value + `"`)
			for _, form := range []string{value, base64.StdEncoding.EncodeToString([]byte(value))} {
				s.index.add(`"` + key + `":"` + form + `"`)
			}
		}
	default:
		s.add(Scalar(node))
		s.add(fmt.Sprint(node)) // as a template prints a large number
		s.index.add(`"` + key + `":` + Scalar(node))
	}
}

// LearnValues notes those of a chart's values that are named or shaped like a credential,
// for when no Secret has been rendered that would tell.
func (s *Secrets) LearnValues(values map[string]any) {
	for key, value := range values {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			switch item := item.(type) {
			case map[string]any:
				s.LearnValues(item)
			case string:
				s.Add(credentials(item)...)
				if isSensitive(key) || looksGenerated(item) {
					s.Add(item)
				}
			}
		}
	}
}

// cutJoined splits a key that has swallowed its value, as in {password:hunter2}.
func cutJoined(key string) (name, value string, joined bool) {
	if i := strings.IndexAny(key, ":="); i >= 0 {
		return key[:i], key[i+1:], true
	}
	return key, "", false
}

// add notes a value, and those of its parts that can turn up alone.
func (s *Secrets) add(value string) {
	if len(value) < shortest || s.known[value] {
		return
	}
	if s.known == nil {
		s.known = map[string]bool{}
	}
	s.known[value] = true
	s.addPart(value, s.add)
	if !isText(value) {
		return
	}
	several := strings.Contains(strings.TrimSpace(value), "\n")
	isConfig := strings.Contains(value, ": ") || strings.Contains(value, " = ") || strings.Contains(value, "{\n")
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if several && !isCommon(line, isConfig) {
			s.index.add(line)
		}
		for _, part := range credentials(line) {
			s.addPart(part, s.index.add)
		}
	}
}

// addPart also notes what the text stands for if it is base64, with inner.
func (s *Secrets) addPart(text string, inner func(string)) {
	trimmed := strings.TrimSpace(text)
	s.index.add(text)
	if trimmed != text {
		s.index.add(trimmed)
	}
	decoded, err := base64.StdEncoding.DecodeString(trimmed)
	if err != nil || len(decoded) < shortest || !isText(string(decoded)) {
		return
	}
	inner(string(decoded))
	if _, password, isPair := strings.Cut(string(decoded), ":"); isPair && !strings.HasPrefix(password, "//") && !strings.ContainsFunc(password, unicode.IsSpace) {
		s.index.add(password) // basic authentication, as in a registry's credentials
	}
}

func isText(value string) bool {
	return utf8.ValidString(value) && !strings.ContainsFunc(value, func(r rune) bool { return r < '\t' })
}

var (
	// setting matches the start of a line of YAML, JSON, INI or the like, up to the value.
	setting = regexp.MustCompile(`^(?:- |export )?["']?([\w.-]+)["']?(?::$|: +|": *| *= *)`)
	// keyword matches a line of a configuration file that is a short word between marks, as a section's name is.
	keyword = regexp.MustCompile(`^(\W+[a-zA-Z_]{0,10}\W*|[a-zA-Z_]{1,10} ?[{;])$`)
)

// isCommon reports whether a line could as well be in any other file of its kind.
func isCommon(line string, isConfig bool) bool {
	if strings.HasPrefix(line, "-----BEGIN ") || strings.HasPrefix(line, "-----END ") {
		return strings.HasSuffix(line, "-----")
	}
	if strings.ContainsAny(line, ":=") {
		if match := setting.FindStringSubmatch(line[:min(len(line), 100)]); match != nil {
			value := strings.Trim(line[len(match[0]):], `"', {}[]|>-`)
			isPadding := strings.HasSuffix(line, "=")
			return !isPadding && len(value) < shortest && (value == "" || !isSensitive(match[1]))
		}
	}
	return (isConfig || strings.HasPrefix(line, "[")) && keyword.MatchString(line)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

var sensitive = strings.Fields("password passwords passwd pass pwd pw passphrase secret secrets token tokens key auth authorization credential credentials dsn")

func isSensitive(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(sensitive, func(word string) bool { return strings.HasSuffix(name, word) })
}

// looksGenerated holds for a long run of letters and digits, and not for a host, a path or a name with dashes.
func looksGenerated(value string) bool {
	return len(value) >= 16 && strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(value, unicode.IsLetter) &&
		!strings.ContainsAny(value, " .:") && value[0] != '/' && (!strings.Contains(value, "-") || len(value) >= 32 || value != strings.ToLower(value))
}

// longestPart bounds the work on a file that is all on one line.
const longestPart = 8 << 10

// credentials finds, in a line of a Secret's file, a URL's password and the
// values of the settings that are named or shaped like a credential.
func credentials(line string) (parts []string) {
	first := true
	for i := range len(line) {
		if line[i] != ':' && line[i] != '=' {
			continue
		}
		rest := strings.TrimLeft(line[i+1:min(len(line), i+longestPart)], " \t[")
		if authority, isURL := strings.CutPrefix(rest, "//"); isURL {
			authority = upTo(authority, " \"")
			_, password, _ := strings.Cut(authority[:max(0, strings.LastIndexByte(authority, '@'))], ":")
			parts = append(parts, password, decode(password, percent))
			continue
		}
		before := strings.TrimRight(line[max(0, i-64):i], `"'\ `)
		name := before[strings.LastIndexFunc(before, func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' })+1:]
		value, isQuoted := unquote(rest)
		// A bare "key" with a dot is more often a label's or a file's name.
		if isSensitive(name) && (name != "key" || !strings.Contains(value, ".")) {
			parts = append(parts, value, strings.TrimPrefix(value, "Bearer "))
			if first && !isQuoted && value != "" { // it may hold spaces and commas
				parts = append(parts, rest)
			}
		} else if looksGenerated(value) {
			parts = append(parts, value)
		}
		first = false
	}
	return parts
}

// unquote returns the value that text starts with.
func unquote(text string) (value string, isQuoted bool) {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return upTo(text, " \t,;&\"'{}"), false
	}
	end := 1
	for ; end < len(text) && (text[end] != text[0] || strings.HasPrefix(text[end:], "''")); end++ {
		if text[end] == '\\' && text[0] == '"' || text[end] == text[0] {
			end++
		}
	}
	value = text[1:min(end, len(text))]
	if text[0] == '"' {
		return decode(value, backslashes), true
	}
	return strings.ReplaceAll(value, "''", "'"), true
}

func upTo(text, ends string) string {
	if i := strings.IndexAny(text, ends); i >= 0 {
		return text[:i]
	}
	return text
}
