"""The system calls that a sandboxed process may make. Any other fails, so a new one is safe."""

import errno
import functools
import os
import signal
import socket
import sys

# ruff: noqa: E402
assert sys.platform == "linux"

import pyseccomp as seccomp
from pyseccomp import EQ, MASKED_EQ, Arg

# Landlock judges those that take a path.
_ALLOWED = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek sendfile
    copy_file_range open openat creat close close_range dup dup2 dup3 pipe pipe2 flock fsync
    fdatasync fadvise64 truncate ftruncate stat fstat lstat newfstatat statx statfs fstatfs access
    faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir umask mkdir
    mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat mknod
    mknodat
    brk munmap mremap mprotect madvise msync mincore membarrier get_mempolicy
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd eventfd2 timerfd_create timerfd_settime timerfd_gettime signalfd signalfd4
    sendto recvfrom recvmsg shutdown getsockname getpeername getsockopt
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity
    sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max getpriority
    getcpu execve execveat exit exit_group wait4 waitid
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait sigaltstack
    restart_syscall pause alarm setitimer getitimer
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage
    getpid gettid getppid getpgrp getpgid getsid getuid geteuid getgid getegid getresuid getresgid
    getgroups setresuid setresgid capget getrlimit setrlimit uname sysinfo getrandom
"""
# These fail as forbidden. The rest fail as unknown, which makes libraries try an older way.
_FORBIDDEN = """
    socket connect bind listen accept accept4 sendmsg ptrace process_vm_readv process_vm_writev
    chown fchown lchown fchownat setsid setpgid setpriority sched_setaffinity sched_setscheduler
"""
SUPERVISED = (
    *("clone", "fork", "vfork"),
    *("kill", "tkill", "tgkill"),
    *("chmod", "fchmod", "fchmodat", "utimensat"),
)
"""Those that `confinement.py` decides one by one."""

_INT = 0xFFFFFFFF
# Not F_SETOWN, F_SETSIG or F_NOTIFY, which send signals, nor F_SETLEASE, which blocks others.
_FCNTLS = (*range(8), 36, 37, 38, 1030, 1032)  # Copies, flags and locks, and a pipe's size.
_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)  # TCGETS, TIOCGWINSZ and FIO*.
_PRCTLS = (15, 16, 23, 0x53564D41)  # Names of threads and of memory, and reading capabilities.
_MAP_SHARED, _MAP_ANONYMOUS = 0x1, 0x20
_CLONE_FILES, _CLONE_THREAD = 0x400, 0x10000
# The exit signal, which could be SIGCONT; CLONE_PARENT; and every kind of namespace.
_CLONE_CHECKED = 0xFF | 0x8000 | 0x7E020000 | _CLONE_THREAD


def number(name: str) -> int:
    """Negative if this kind of processor has no such call."""
    return int(seccomp.resolve_syscall(seccomp.Arch.NATIVE, name))


@functools.cache
def filters() -> tuple[bytes, bytes]:
    """One that hands `SUPERVISED` to the supervisor, and one that refuses. A refusal wins."""
    supervising = seccomp.SyscallFilter(seccomp.ALLOW)
    _add(supervising, seccomp.NOTIFY, *SUPERVISED)

    refusing = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    _add(refusing, seccomp.ERRNO(errno.EPERM), *_FORBIDDEN.split())
    _add(refusing, seccomp.ERRNO(errno.EOPNOTSUPP), "fallocate")  # It can pass RLIMIT_FSIZE.
    _add(refusing, seccomp.ALLOW, *_ALLOWED.split(), *(set(SUPERVISED) - {"clone"}))

    def allow(name: str, *conditions: Arg) -> None:
        refusing.add_rule(seccomp.ALLOW, name, *conditions)

    for name, place, values in (
        ("fcntl", 1, _FCNTLS),
        ("ioctl", 1, _IOCTLS),
        ("prctl", 0, _PRCTLS),
    ):
        for value in values:
            allow(name, Arg(place, MASKED_EQ, _INT, value))
    allow("prlimit64", Arg(0, EQ, 0))  # Its own limits.
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):  # Datagrams can be sent anywhere.
        allow("socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, kind))
    for flag in (_MAP_SHARED, _MAP_ANONYMOUS):  # Memory that is both is not counted as its own.
        allow("mmap", Arg(3, MASKED_EQ, flag, 0))
    allow("clone", Arg(0, MASKED_EQ, _CLONE_CHECKED, signal.SIGCHLD))
    # A thread must share its process's open files, which are counted.
    allow("clone", Arg(0, MASKED_EQ, _CLONE_CHECKED | _CLONE_FILES, _CLONE_THREAD | _CLONE_FILES))
    return _compiled(supervising), _compiled(refusing)


def _add(rules: seccomp.SyscallFilter, action: int, *names: str) -> None:
    for call in sorted(map(number, names)):
        if call >= 0:
            rules.add_rule(action, call)


def _compiled(rules: seccomp.SyscallFilter) -> bytes:
    # 32-bit calls have other numbers, which would get past the rules.
    rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)
    with os.fdopen(os.memfd_create("filter"), "w+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
