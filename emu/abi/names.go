package abi

import (
	_ "embed"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// The constants are their own table of names.
var (
	//go:embed status.go
	statusSource string
	//go:embed win32.go
	errorSource string

	statusNames = sync.OnceValue(func() map[uint32]string { return constantNames(statusSource, "Status") })
	errorNames  = sync.OnceValue(func() map[uint32]string { return constantNames(errorSource, "Win32") })
)

// StatusName returns the name of a status, such as STATUS_NO_SUCH_FILE, or "" for one that our kernel never gives.
func StatusName(status uint32) string { return statusNames()[status] }

// ErrorName is StatusName for a Win32 error, such as ERROR_IO_PENDING.
func ErrorName(code uint32) string { return errorNames()[code] }

func constantNames(source, typ string) map[uint32]string {
	names := map[uint32]string{}
	afterLower, beforeWord := regexp.MustCompile(`([a-z])([A-Z\d])`), regexp.MustCompile(`([A-Z])([A-Z][a-z])`)
	for _, m := range regexp.MustCompile(`(\w+) +`+typ+` = (\w+)`).FindAllStringSubmatch(source, -1) {
		value, _ := strconv.ParseUint(m[2], 0, 32)
		name := strings.ToUpper(beforeWord.ReplaceAllString(afterLower.ReplaceAllString(m[1], "${1}_$2"), "${1}_$2"))
		if strings.HasPrefix(name, "STATUS_") || strings.HasPrefix(name, "ERROR_") {
			names[uint32(value)] = name
		}
	}
	return names
}
