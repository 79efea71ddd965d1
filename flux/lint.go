//go:build ruleguard

package flux

import _ "github.com/quasilyte/go-ruleguard/dsl" // for ../lint/rules.go, which the linter compiles in this module
