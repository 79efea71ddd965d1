package sandbox_test

import (
	"encoding/binary"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestEverySocketIsOnLoopback(t *testing.T) {
	programs := processesIn(shared.Dir)
	if len(programs) != 3 {
		t.Fatalf("the sandbox's processes are %v, want three", programs)
	}
	// The stand-in kubelet listens in this process.
	ours := socketsOf(append(programs, "/proc/self"))

	listeners := 0
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		text, _ := os.ReadFile("/proc/net/" + table) // A kernel without IPv6 lacks two of them.
		for line := range strings.Lines(string(text)) {
			const listening = "0A"
			columns := strings.Fields(line)
			local, remote, state, inode := columns[1], columns[2], columns[3], columns[9]
			if !ours["socket:["+inode+"]"] {
				continue
			}
			if state == listening {
				listeners++
			}
			if from, to := parseIP(t, local), parseIP(t, remote); !from.IsLoopback() || !to.IsLoopback() && !to.IsUnspecified() {
				t.Errorf("a %s socket goes from %s to %s", table, from, to)
			}
		}
	}
	if listeners != 4 {
		t.Errorf("%d sockets listen, want etcd's two, the API server's and the kubelet's", listeners)
	}
}

func socketsOf(processes []string) map[string]bool {
	targets := map[string]bool{}
	for _, process := range processes {
		descriptors, _ := filepath.Glob(process + "/fd/*")
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			targets[target] = true
		}
	}
	return targets
}

// parseIP reads an address as /proc/net has it: 32-bit words in the host's byte order, then the port.
func parseIP(t *testing.T, address string) net.IP {
	var ip net.IP
	for words, _, _ := strings.Cut(address, ":"); words != ""; words = words[8:] {
		word, err := strconv.ParseUint(words[:8], 16, 32)
		if err != nil {
			t.Fatal(err)
		}
		ip = binary.NativeEndian.AppendUint32(ip, uint32(word))
	}
	return ip
}
