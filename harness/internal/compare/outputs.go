package compare

import (
	"os"
	"path/filepath"

	"github.com/xeparity/xeparity/harness/internal/outfile"
	"github.com/xeparity/xeparity/harness/internal/report"
	"github.com/xeparity/xeparity/harness/internal/side"
	"github.com/xeparity/xeparity/harness/internal/snapshot"
)

// Outputs lists all the files that a comparison may write in a folder, the reports first.
func Outputs(out side.Layout) []string {
	var paths []string
	for _, name := range []string{"report.json", "report.md", "report.html"} {
		paths = append(paths, filepath.Join(string(out), name))
	}
	for _, label := range side.Labels {
		paths = append(append(paths, out.Digest(label)), snapshot.Paths(out.Snapshot(label))...)
		for repeat := range MaxRuns {
			paths = append(paths, out.Log(label, repeat))
		}
	}
	return paths
}

// clearOutputs removes an earlier comparison's files, which would pass for this one's if it failed.
func clearOutputs(folders ...side.Layout) error {
	for _, folder := range folders {
		if entries, _ := os.ReadDir(string(folder)); len(entries) == 0 {
			continue
		}
		for _, path := range Outputs(folder) {
			if _, err := os.Lstat(path); err != nil {
				continue
			}
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// Files returns the digests and the reports.
func (r Report) Files(out side.Layout) []outfile.File {
	var files []outfile.File
	for i, o := range r.Sides {
		if o.Digest != nil {
			files = append(files, outfile.Bytes(out.Digest(side.Labels[i]), o.Digest.Encode()))
		}
	}
	for _, name := range []string{"report.html", "report.md"} {
		files = append(files, report.Files(filepath.Join(string(out), name), r.Parts()...)...)
	}
	return files
}
