version: "2"

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - copyloopvar
    - durationcheck
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - gocyclo
    - intrange
    - makezero
    - mirror
    - nilerr
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usetesting
    - wastedassign
    - depguard
  settings:
    depguard:
      rules:
        machine:
          files: ["**/emu/**"]
          deny:
            - pkg: github.com/xeparity/xeparity/harness
              desc: the machine knows nothing of what watches it
        diffs:
          files: ["**/statediff/**", "**/eventdiff/**", "**/report/**", "!$test"]
          list-mode: lax
          allow: [github.com/xeparity/xeparity/emu/abi]
          deny:
            - pkg: github.com/xeparity/xeparity/emu
              desc: the diffs read any engine's files, so they import only the formats
        abi:
          files: ["**/emu/abi/**", "!$test"]
          list-mode: lax
          allow: [github.com/xeparity/xeparity/emu/abi]
          deny:
            - pkg: github.com/xeparity/xeparity
              desc: both the machine and the diffs import it
        core:
          files: ["**/emu/kernel/**", "!$test"]
          deny:
            - pkg: github.com/xeparity/xeparity/emu/exports
              desc: the core knows no export, and is handed their table
            - pkg: github.com/xeparity/xeparity/emu/internal/gpu
              desc: a device belongs to the exports that drive it
            - pkg: github.com/xeparity/xeparity/emu/internal/xma
              desc: a device belongs to the exports that drive it
        below-the-kernel:
          files: ["**/emu/{asm,image,internal,interp,jit,mem,ppc,vfs}/**", "!$test"]
          deny:
            - pkg: github.com/xeparity/xeparity/emu/kernel
              desc: engines, memory, devices and formats are the kernel's parts
            - pkg: github.com/xeparity/xeparity/emu/exports
              desc: engines, memory, devices and formats are the kernel's parts
        binary:
          files: ["!$test", "!**/emu/testflags/**", "!**/*test/**"]
          deny:
            - pkg: github.com/xeparity/xeparity/emu/testflags
              desc: only tests may import it
    gocyclo:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/xeparity/xeparity]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
