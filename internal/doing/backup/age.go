package backup

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"filippo.io/age/armor"
	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Recipient is a public key that archives are encrypted to.
type Recipient struct {
	key  age.Recipient
	text string
}

// Identity is a private key that opens archives.
type Identity = age.Identity

const ageIntro, ageEnding = "age-encryption.org/", ".age"

// Recipients reads age's and SSH's public keys. A text may hold several, between
// commas or on lines of their own. No error quotes one, since it may be a private key.
func Recipients(texts ...string) (all []Recipient, err error) {
	for _, line := range contentLines(strings.Join(texts, "\n")) {
		keys := []string{line} // an SSH key ends in a comment, which is free text
		if !strings.HasPrefix(line, "ssh-") {
			keys = strings.FieldsFunc(line, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
		}
		for _, key := range keys {
			recipient, err := parseRecipient(key)
			if err != nil {
				return nil, fmt.Errorf("recipient %d %w", len(all)+1, err)
			}
			all = append(all, Recipient{recipient, key})
		}
	}
	if len(all) == 0 {
		return nil, errors.New("it names no recipient")
	}
	_, err = encrypting(io.Discard, all) // post-quantum keys go with no others
	return all, err
}

func parseRecipient(key string) (age.Recipient, error) {
	if strings.HasPrefix(key, "AGE-SECRET-KEY-") || strings.HasPrefix(key, "-----BEGIN") {
		return nil, errors.New("is a private key; give its public key, which `age-keygen -y` prints")
	}
	if recipient, err := agessh.ParseRecipient(key); err == nil {
		return recipient, nil
	}
	if recipients, err := age.ParseRecipients(strings.NewReader(key)); err == nil {
		return recipients[0], nil
	}
	return nil, errors.New("is no public key of age (age1...) or SSH (ssh-ed25519, ssh-rsa); files and age's plugins are not read")
}

// contentLines leaves out blank lines and comments.
func contentLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line := strings.Trim(line, " \t\r\n\uFEFF"); line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines
}

// Identities reads files of age's or SSH's private keys.
func Identities(files []string) (all []Identity, err error) {
	for _, file := range files {
		if strings.Contains(file, "AGE-SECRET-KEY-") || strings.Contains(file, "PRIVATE KEY-----") {
			return nil, errors.New("--identity takes the name of a file, not the key itself")
		}
		data, err := readKeyFile(file)
		if err != nil {
			return nil, fmt.Errorf("--identity: %w", err)
		}
		identities, err := parseIdentities(data)
		if err != nil {
			return nil, fmt.Errorf("--identity %s: %w", file, err)
		}
		all = append(all, identities...)
	}
	return all, nil
}

// readKeyFile honours a byte-order mark: PowerShell saves what age-keygen prints as UTF-16.
func readKeyFile(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(transform.NewReader(io.LimitReader(f, 1<<20), unicode.BOMOverride(transform.Nop)))
}

var errPassphrase = errors.New("it is locked with a passphrase, which refit does not ask for; decrypt the key or the backup first")

func parseIdentities(data []byte) ([]Identity, error) {
	text := strings.Join(contentLines(string(data)), "\n")
	switch {
	case strings.HasPrefix(text, ageIntro) || strings.HasPrefix(text, armor.Header):
		return nil, errPassphrase
	case strings.HasPrefix(text, "age1") || strings.HasPrefix(text, "ssh-"):
		return nil, errors.New("it holds a public key; give the private one")
	case strings.HasPrefix(text, "-----BEGIN"):
		identity, err := agessh.ParseIdentity([]byte(text))
		if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
			return nil, errPassphrase
		}
		return []Identity{identity}, err
	}
	identities, err := age.ParseIdentities(strings.NewReader(text))
	if err != nil { // whose words could quote a part of a key
		return nil, errors.New("it is no file of private keys from age-keygen or ssh-keygen; age's plugins are not run")
	}
	return identities, nil
}

// The errors of an archive that is encrypted, and may well be whole.
var (
	errNoIdentity    = errors.New("it is encrypted; pass --identity FILE with its private key")
	errWrongIdentity = errors.New("it is encrypted to none of the keys that --identity gave")
)

// decrypting returns a plain archive as it is.
func decrypting(r io.Reader, identities []Identity) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	start, _ := buffered.Peek(len(armor.Header)) // whatever reads on reports the error
	r = buffered
	switch {
	case string(start) == armor.Header:
		r = armor.NewReader(r)
	case !bytes.HasPrefix(start, []byte(ageIntro)):
		return r, nil
	}
	if len(identities) == 0 {
		return nil, errNoIdentity
	}
	r, err := age.Decrypt(r, identities...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, errWrongIdentity
	}
	return r, err
}

// encrypting returns w itself, but for Close, if there are no recipients.
func encrypting(w io.Writer, recipients []Recipient) (io.WriteCloser, error) {
	if len(recipients) == 0 {
		return unclosed{w}, nil
	}
	keys := model.Map(recipients, func(r Recipient) age.Recipient { return r.key })
	return age.Encrypt(w, keys...)
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }
