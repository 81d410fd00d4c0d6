// Package command is the one table of xeparity's commands, which serves both
// the binary and scenarios. Each command is a kong struct in a file of its own.
//
// A string or []string field tagged type:"input" or type:"output" is a path. It
// is resolved against the working folder, and an output that names an input is
// refused before the command runs. An env:"NAME" tag reads the Env's variables.
package command

import "slices"

// runner is a command's struct, with its flags filled in.
type runner interface {
	// Run returns nil for exit 0, an exitError for a verdict, and any other
	// error for exit 3.
	Run(env *Env) error
}

// row describes one command.
type row struct {
	name    string
	help    string // one sentence
	detail  string // more for the command's own help, if needed
	example string // a whole command line, which a test parses
	new     func() runner
}

// table lists the commands, the main job first. It is a function because "run" leads back to it.
func table() []row {
	return []row{{
		name: "compare",
		help: "Run a guest on two sides, and diff the state at entry, the events and the ends.",
		detail: "In cmd:COMMAND, {guest}, {log} and {snapshot} stand for the title and what to write. " +
			"A title that never ends needs --until or -n; Ctrl-C compares what has run so far.",
		example: "xeparity compare default.xex -n 50M --out result",
		new:     func() runner { return new(compareCmd) },
	}, {
		name:    "diff-state",
		help:    "Catalogue the differences between two snapshots.",
		detail:  "It exits with 2, STOP, if the two sides did not load the same image or do not stand at its entry point.",
		example: "xeparity diff-state --canary snap/canary --ours snap/ours --out report.md",
		new:     func() runner { return new(diffStateCmd) },
	}, {
		name:    "diff-events",
		help:    "Find the first divergence of each thread in two event logs.",
		example: "xeparity diff-events --canary canary.jsonl --ours ours.jsonl --out report.md",
		new:     func() runner { return new(diffEventsCmd) },
	}, {
		name: "locate",
		help: "Find the first instruction after which two engines differ.",
		detail: "An engine is interp, jit, or gdb:ADDRESS for a GDB stub that has loaded GUEST: a port, HOST:PORT or unix:PATH. " +
			"With xenia:PATH or cmd:COMMAND, it instruments the title and finds the function.",
		example: "xeparity locate share.elf --canary interp --ours gdb:./qemu.sock --emit divw.s",
		new:     func() runner { return new(locateCmd) },
	}, {
		name:    "explore",
		help:    "Search thread schedules for one that changes the outcome.",
		detail:  "Each is held against the run that exec gives with the same flags. --seed also chooses the schedules, and -n bounds each run.",
		example: "xeparity explore race.s --schedules 100 --shard 1/4 --out noise.rules",
		new:     func() runner { return new(exploreCmd) },
	}, {
		name:    "exec",
		help:    "Run a guest, and print its debug output and why it stopped.",
		example: "xeparity exec default.xex -n 50M --snapshot-dir snap --event-log ours.jsonl",
		new:     func() runner { return new(execCmd) },
	}, {
		name:    "check",
		help:    "Run a guest and print its digest.",
		detail:  "Only the digest goes to standard output. The guest's output and why it stopped go to standard error.",
		example: "xeparity check default.xex -n 50M --stable-digest --expect boot.json",
		new:     func() runner { return new(checkCmd) },
	}, {
		name:    "run",
		help:    "Run scenarios, on our engines or against yours, with no Go toolchain.",
		detail:  "A scenario can start programs, so run only those that you trust.",
		example: "xeparity run testdata/scripts",
		new:     func() runner { return new(runCmd) },
	}, {
		name:    "new",
		help:    "Write a small scenario that passes, to start from.",
		example: "xeparity new event_wakes_waiter",
		new:     func() runner { return new(newCmd) },
	}, {
		name:    "conform",
		help:    "Run instruction tests in Xenia's annotated-assembly format.",
		example: "xeparity conform xenia/src/xenia/cpu/ppc/testing --engine interp",
		new:     func() runner { return new(conformCmd) },
	}, {
		name: "functions",
		help: "Find a guest's functions and jump tables, and write them for a static recompiler.",
		detail: "It runs nothing unless -n is given. Then it adds and marks what the run reaches. " +
			"If a recompiler could not read GUEST, a plain XEX is written beside its TOML file.",
		example: "xeparity functions default.xex -n 50M --xenonrecomp ppc/config.toml",
		new:     func() runner { return new(functionsCmd) },
	}, {
		name:    "capture",
		help:    "Record calls of a guest's functions as cases, against which to check a recompiler or a JIT.",
		detail:  "It runs the guest, for 100M instructions unless -n is given, and then makes up calls for the code that the run did not reach.",
		example: "xeparity capture default.xex -n 50M -o title.cases --header xeparity_replay.h",
		new:     func() runner { return new(captureCmd) },
	}, {
		name:    "replay",
		help:    "Run captured cases on one of our own engines.",
		example: "xeparity replay title.cases --engine interp",
		new:     func() runner { return new(replayCmd) },
	}, {
		name:    "asm",
		help:    "Assemble and link sources into a XEX2 executable.",
		detail:  "The entry is _start. An undefined symbol that names a system export becomes an import.",
		example: "xeparity asm main.s util.s -o default.xex",
		new:     func() runner { return new(asmCmd) },
	}, {
		name:    "disasm",
		help:    "Disassemble a guest's code.",
		detail:  "A function that no symbol names is called sub_ and its address.",
		example: "xeparity disasm default.xex --at _start -n 20",
		new:     func() runner { return new(disasmCmd) },
	}, {
		name:    "info",
		help:    "Describe a guest: its headers, hashes and sections, and how far each import is supported.",
		example: "xeparity info default.xex --json",
		new:     func() runner { return new(infoCmd) },
	}, {
		name:    "unpack",
		help:    "Write a title's files to a folder, with each XEX decrypted and uncompressed.",
		detail:  "It overwrites nothing. Of a lone XEX, it writes only that file.",
		example: "xeparity unpack game.iso -o game",
		new:     func() runner { return new(unpackCmd) },
	}, {
		name:    "instrument",
		help:    "Rewrite a title so that it logs its own calls, on any engine.",
		detail:  "The records are in its debug output, which diff-events and trace read. compare does this itself for a xenia: side.",
		example: "xeparity instrument default.xex -o logged.xex --skip RtlEnterCriticalSection,RtlLeaveCriticalSection",
		new:     func() runner { return new(instrumentCmd) },
	}, {
		name:    "trace",
		help:    "Turn an event log into Chrome trace JSON, which Perfetto opens.",
		example: "xeparity trace ours.jsonl -o trace.json",
		new:     func() runner { return new(traceCmd) },
	}, {
		name:    "emitter",
		help:    "Print the C99 header with which your own engine writes snapshots and event logs.",
		example: "xeparity emitter -o xeparity.h",
		new:     func() runner { return new(emitterCmd) },
	}}
}

func lookup(name string) (row, bool) {
	rows := table()
	i := slices.IndexFunc(rows, func(r row) bool { return r.name == name })
	if i < 0 {
		return row{}, false
	}
	return rows[i], true
}
