package flux

import "syscall"

// withParent ends a controller also if the test is killed.
var withParent = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
