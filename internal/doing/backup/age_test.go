package backup

import (
	"crypto/ed25519"
	"encoding/pem"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"filippo.io/age"
	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func saved(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "file")
	sure(0, os.WriteFile(file, []byte(text), 0o600))
	return file
}

func TestKeysAsPeopleSaveThem(t *testing.T) {
	key, sshKey := sure(age.GenerateX25519Identity()), ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	sshPublic := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(sure(ssh.NewPublicKey(sshKey.Public())))))
	recipients := sure(Recipients("\uFEFF# ours\r\n "+key.Recipient().String()+",\r\n", sshPublic+" laptop, the old one"))

	file := write(t, filepath.Join(t.TempDir(), "a.tar.gz.age"), recipients...)

	clean := "# created: today\n" + key.String() + "\n"
	for name, text := range map[string]string{
		"clean":   clean,
		"Notepad": "\uFEFF" + strings.ReplaceAll(clean, "\n", " \r\n"),
		"UTF-16":  sure(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"SSH":     strings.ReplaceAll(string(pem.EncodeToMemory(sure(ssh.MarshalPrivateKey(sshKey, "")))), "\n", "\r\n"),
	} {
		got, err := readAll(file, sure(Identities([]string{saved(t, text)}))...)
		if err != nil || !reflect.DeepEqual(got, objects) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}

	whole := string(sure(os.ReadFile(file)))
	for name, damaged := range map[string]string{"cut": whole[:len(whole)-1], "header alone": whole[:60], "longer": whole + "x"} {
		if _, err := readAll(saved(t, damaged), key); err == nil || !strings.Contains(err.Error(), "not a whole") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestWrongKeysAreNamedAndNotQuoted(t *testing.T) {
	key, quantum := sure(age.GenerateX25519Identity()), sure(age.GenerateHybridIdentity())
	private, public := key.String(), key.Recipient().String()
	errorOf := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"recipient 2 is a private key": errorOf(Recipients(public, private)),
		"recipient 1 is no public key": errorOf(Recipients(strings.ToLower(private))),
		"names no recipient":           errorOf(Recipients("")),
		"incompatible":                 errorOf(Recipients(public, quantum.Recipient().String())),
		"not the key itself":           errorOf(Identities([]string{private})),
		"holds a public key":           errorOf(Identities([]string{saved(t, public)})),
		"no file of private keys":      errorOf(Identities([]string{saved(t, private[:len(private)-1])})),
		"passphrase":                   errorOf(Identities([]string{saved(t, ageIntro+"v1")})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(strings.ToUpper(err.Error()), private[20:40]) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
