package download

import "strings"

// Debian drops a binary package some months after it uploads the next, so these pins need raising now and then.
const linuxRelease, busyboxVersion = "6.12.117", "1:1.37.0-6+b9"

// kernels are what "make kernels" boots.
var kernels = []Archive{
	linux("linux-arm", "armmp", "armhf", "5eaa6e3941a84c91e9327fa28c63ce39b18834481d1247295e2715ad60fe70ea"),
	linux("linux-arm64", "arm64", "arm64", "73805585385c78e048e63fdfba66da36bab724c2cdebd96a3055a8a4f1ae287a"),
	linux("linux-arm64-16k", "arm64-16k", "arm64", "4fe3f7c1022422e398e81a3087bf1912f4978f4ccf2f8bbb504517142d9a11bb"),
	linux("linux-riscv64", "riscv64", "riscv64", "f5d9424b6f6a4518197202effc7e8eeaa90f8d73466c2dba2470f6ea7fb4f55c"),
	busybox("armhf", "8b35210e08d559ecc0ddb660dd96f6f9694f69eb27f1dc608f5eeda56d94509e"),
	busybox("arm64", "c833be48abfa16bc19c4966ec93e289ff1ce5d2f1476cad3a57bd105378cd15c"),
	busybox("riscv64", "4add476d2b185c5b487c285b38d790f0881a7e4a8e2ddde835f917e770eb8633"),
}

func linux(name, flavor, arch, sha256 string) Archive {
	return binary(name, "linux-image-"+linuxRelease+"+deb13-"+flavor, linuxRelease+"-1", arch, sha256)
}

func busybox(arch, sha256 string) Archive {
	return binary("busybox-"+arch, "busybox-static", busyboxVersion, arch, sha256)
}

func binary(name, debian, version, arch, sha256 string) Archive {
	file := debian + "_" + strings.ReplaceAll(version, ":", "%3a") + "_" + arch + ".deb" // as apt names it
	return Archive{Name: name, SHA256: sha256, Suite: "trixie", Debian: debian + "=" + version, File: file, Arch: arch}
}
