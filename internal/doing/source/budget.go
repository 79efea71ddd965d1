package source

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
)

// Largest is the most that refit reads of a source, and again of its values.
// It is also Helm's limit for a chart.
const Largest = 100 << 20

var errTooLarge = fmt.Errorf("the input is larger than %d MiB, which is refit's limit", Largest>>20)

// budget counts the bytes that have been read, and the keys and values in those that get parsed.
type budget struct {
	used  int64
	nodes manifest.Nodes
}

// text returns a file that is about to be parsed.
func (b *budget) text(name string, data []byte) (string, error) {
	data, err := decode(name, data)
	if err != nil {
		return "", err
	}
	text := string(data)
	return text, b.nodes.Add(name, text)
}

// counted is a reader that fails once the budget is spent.
type counted struct {
	io.Reader
	*budget
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.used += int64(n)
	if c.used > Largest {
		c.used = Largest
		return 0, errTooLarge
	}
	return n, err
}

func (b *budget) read(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(counted{r, b})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

func (b *budget) readFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil && info.Size() > Largest-b.used {
		return nil, fmt.Errorf("%s: %w", name, errTooLarge)
	} else if err == nil {
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	if _, err := data.ReadFrom(counted{file, b}); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data.Bytes(), nil
}
