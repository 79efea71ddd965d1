package cluster

import (
	"maps"
	"testing"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

func TestEveryCharacterSurvivesTheServersParser(t *testing.T) {
	sent := map[string]string{}
	for char := rune(0); char <= 0x10100; char++ {
		if utf8.ValidRune(char) {
			sent["a"+string(char)] = `\` + string(char) + " b"
		}
	}
	data, err := marshalAsYAML(sent)
	if err != nil {
		t.Fatal(err)
	}
	var got map[string]string
	if err := yaml.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	maps.DeleteFunc(sent, func(key, value string) bool { return got[key] == value })
	if len(sent) > 0 {
		t.Errorf("these were changed: %+q", sent)
	}
}
