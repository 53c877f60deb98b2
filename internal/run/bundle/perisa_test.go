package bundle

import "testing"

func TestALauncherMayOnlyStartItsProgram(t *testing.T) {
	p := &Program{Name: "app", Nexes: []Nexe{{File: File{Path: "arm/app.nexe"}}}}
	text := launcherText("app", "arm/app.nexe", true)
	if err := p.checkLauncher(text, true); err != nil {
		t.Error(err)
	}
	for _, other := range [][]byte{append([]byte("true\n"), text...), launcherText("app", "data/script", true)} {
		if p.checkLauncher(other, true) == nil {
			t.Errorf("this passes:\n%s", other)
		}
	}
}
