package command

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/scenario"
)

//go:embed new.txtar
var newScenario []byte

type newCmd struct {
	Name string `arg:"" help:"The scenario's name, by custom area_behaviour, or its path. A bare name goes into testdata/scripts if that folder exists."`
}

func (c *newCmd) Run(env *Env) error {
	dir, name := filepath.Split(strings.TrimSuffix(c.Name, scenario.Extension))
	if strings.Trim(name, ".") == "" {
		return fmt.Errorf("%q is no name for a scenario", c.Name)
	}
	if info, err := os.Stat(env.Path(scenario.UsualDir)); dir == "" && err == nil && info.IsDir() {
		dir = scenario.UsualDir
	}
	path := env.Path(filepath.Join(dir, name+scenario.Extension))
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s already exists", path)
	}
	if err := outfile.WriteFolder(filepath.Dir(path), env.durability(), outfile.Bytes(filepath.Base(path), newScenario)); err != nil {
		return err
	}
	fmt.Fprintf(env.Stdout, "Wrote %s. Run it with: %s run %[1]s\n", path, program)
	return nil
}
