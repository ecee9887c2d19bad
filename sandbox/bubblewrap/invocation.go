//go:build linux

package bubblewrap

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"nightjar/sandbox"
	"nightjar/sandbox/internal/confine"
)

// The descriptors that bwrap inherits: the launcher's, bwrap's own, then data.
const (
	infoFD      = 4
	firstDataFD = 5
)

var (
	// systemPaths are shown where they exist. /etc is listed piece by piece
	// because it holds secrets.
	systemPaths = []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
		"/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/os-release",
		"/etc/mime.types", "/etc/protocols", "/etc/services",
		"/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates",
	}
	// hiddenPaths lie within systemPaths but hold settings and projects.
	hiddenPaths = []string{"/usr/local/etc", "/usr/local/src", "/usr/src"}
	// resolverPaths are added for the build phase.
	resolverPaths = []string{"/etc/resolv.conf", "/etc/hosts"}
	// scratchPaths are the writable folders in memory, besides /dev.
	scratchPaths = []string{"/tmp", sandbox.HomeDir, filepath.Dir(sandbox.ReportPath)}
)

// invocation is a bwrap command line and the in-memory files that it names.
type invocation struct {
	args  []string
	files []*os.File
	err   error
}

func (s *Sandbox) invoke(cmd sandbox.Command, network bool) *invocation {
	call := &invocation{}
	call.add(s.program, "--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--hostname", "sandbox",
		"--die-with-parent", "--new-session", "--as-pid-1", "--info-fd", strconv.Itoa(infoFD),
		"--seccomp", call.data(s.filter), "--clearenv")
	for _, variable := range cmd.Env {
		name, value, _ := strings.Cut(variable, "=")
		call.add("--setenv", name, value)
	}
	call.system()
	if network {
		call.add("--share-net")
		for _, path := range resolverPaths {
			call.add("--ro-bind-try", path, path)
		}
	} else {
		call.file("/etc/hosts", []byte("127.0.0.1 localhost sandbox\n::1 localhost\n"))
	}
	call.add("--dir", sandbox.FilesDir)
	for name, content := range cmd.Files {
		call.file(filepath.Join(sandbox.FilesDir, name), content)
	}
	call.project(cmd)
	call.add("--remount-ro", "/", "--chdir", cmd.Dir,
		"--", "/bin/sh", "-c", confine.Launcher(cmd.Limits, s.capProcesses), "sandbox")
	call.add(cmd.Args...)
	return call
}

func (c *invocation) system() {
	for _, path := range systemPaths {
		if target, err := os.Readlink(path); err == nil && filepath.Dir(path) == "/" {
			c.add("--symlink", target, path)
		} else {
			c.add("--ro-bind-try", path, path)
		}
	}
	for _, path := range hiddenPaths {
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			c.add("--tmpfs", path)
		}
	}
	// Root may write the kernel's settings in /proc even without capabilities.
	c.add("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev")
	for _, path := range scratchPaths {
		c.add("--tmpfs", path)
	}
	c.file("/etc/passwd", fmt.Appendf(nil, "sandbox:x:%d:%d::%s:/bin/sh\n", os.Getuid(), os.Getgid(), sandbox.HomeDir))
	c.file("/etc/group", fmt.Appendf(nil, "sandbox:x:%d:\n", os.Getgid()))
}

// project mounts the workspace over the toolchain around it and under the
// toolchain within it.
func (c *invocation) project(cmd sandbox.Command) {
	for _, path := range cmd.Toolchain {
		if !confine.Within(path, cmd.MountAt) && (!under(systemPaths, path) || under(hiddenPaths, path)) {
			c.toolchain(path)
		}
	}
	if cmd.Workspace != "" {
		c.add("--bind", cmd.Workspace, cmd.MountAt)
	}
	for _, path := range cmd.Toolchain {
		if confine.Within(path, cmd.MountAt) {
			c.toolchain(path)
		}
	}
	for _, path := range hiddenPaths {
		if info, err := os.Lstat(path); err == nil && info.IsDir() && path != cmd.MountAt {
			c.add("--remount-ro", path)
		}
	}
}

func (c *invocation) toolchain(path string) {
	if target, err := os.Readlink(path); err == nil {
		c.add("--symlink", target, path)
		return
	}
	c.add("--ro-bind", path, path)
	for _, name := range confine.Credentials {
		if secret := filepath.Join(path, name); isPlainFile(secret) {
			c.add("--ro-bind-data", c.data(nil), secret)
		}
	}
}

// isPlainFile reports whether path is a regular file whose folder is no link.
func isPlainFile(path string) bool {
	file, err := os.Lstat(path)
	if err != nil || !file.Mode().IsRegular() {
		return false
	}
	folder, err := os.Lstat(filepath.Dir(path))
	return err == nil && folder.Mode().Type() == fs.ModeDir
}

func under(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return confine.Within(path, dir) })
}

func (c *invocation) add(args ...string) { c.args = append(c.args, args...) }

func (c *invocation) file(path string, content []byte) {
	c.add("--perms", "0555", "--file", c.data(content), path)
}

// data returns the number of a descriptor from which bwrap can read content.
func (c *invocation) data(content []byte) string {
	fd, err := unix.MemfdCreate("sandbox", unix.MFD_CLOEXEC)
	if err != nil {
		c.err = errors.Join(c.err, err)
		return ""
	}
	file := os.NewFile(uintptr(fd), "sandbox data")
	_, err = file.WriteAt(content, 0)
	c.err = errors.Join(c.err, err)
	return c.pass(file)
}

// pass gives bwrap a file, and returns its descriptor's number there.
func (c *invocation) pass(file *os.File) string {
	c.files = append(c.files, file)
	return strconv.Itoa(firstDataFD + len(c.files) - 1)
}

func (c *invocation) close() {
	for _, file := range c.files {
		file.Close()
	}
}
