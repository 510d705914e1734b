"""A seccomp filter for what namespaces leave open. Every other system call is allowed."""

import errno
import struct

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # column of the tables, and AUDIT_ARCH

# These fail as if the kernel lacked them, so that programs fall back on something else.
_ABSENT = {
    # The user's keyring and the kernel's log belong to no namespace.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "syslog": (103, 116),
    # A handle can name a file outside every mount, and root's jobs keep the capability that this call asks for.
    "open_by_handle_at": (304, 265),
    # The first process must stay as it is: its death ends all the others.
    "ptrace": (101, 117),
    "process_vm_writev": (311, 271),
    "pidfd_getfd": (438, 438),
    # Memory that would count against no process and no disk.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "msgget": (68, 186),
    # A filter cannot see what these are asked to do.
    "clone3": (435, 435),
    "io_uring_setup": (425, 425),
    # Much of the kernel, and of no use to a test.
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
}

_LOAD, _RETURN = 0x20, 0x06
_EQUALS, _AT_LEAST, _HAS_BITS = 0x15, 0x35, 0x45
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_NEW_USER_NAMESPACE, _AF_VSOCK, _X32_CALLS = 0x10000000, 40, 0x40000000

# A call, then the offset among its arguments, and the test that refuses it.
_REFUSED = (
    ((56, 220), 0, _HAS_BITS, _NEW_USER_NAMESPACE),  # clone: in one of its own, a command could mount unbounded disks
    ((272, 97), 0, _HAS_BITS, _NEW_USER_NAMESPACE),  # unshare
    ((41, 198), 0, _EQUALS, _AF_VSOCK),  # socket: this kind reaches a virtual machine's host from any namespace
    ((29, 194), 8, _AT_LEAST, 2**14),  # shmget: PostgreSQL needs a tiny segment
    ((29, 194), 12, _AT_LEAST, 1),  # the upper half of that size
)


def supports(machine: str) -> bool:
    return machine in _MACHINES


def _instruction(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", code, skip_if_true, skip_if_false, value)


def _fail_if(test: int, value: int, error: int) -> bytes:
    return _instruction(test, value, skip_if_false=1) + _instruction(_RETURN, _FAIL | error)


def seccomp_filter(machine: str) -> bytes:
    """In classic BPF, as `bwrap --seccomp` reads it."""
    column, architecture = _MACHINES[machine]
    program = [
        _instruction(_LOAD, _ARCHITECTURE),
        _instruction(_EQUALS, architecture, skip_if_true=1),
        _instruction(_RETURN, _FAIL | errno.ENOSYS),  # a 32-bit call has other numbers
        _instruction(_LOAD, _NUMBER),
        _fail_if(_AT_LEAST, _X32_CALLS, errno.ENOSYS),
        *(_fail_if(_EQUALS, numbers[column], errno.ENOSYS) for numbers in _ABSENT.values()),
    ]
    for numbers, offset, test, value in _REFUSED:
        program += [
            _instruction(_LOAD, _NUMBER),
            _instruction(_EQUALS, numbers[column], skip_if_false=3),
            _instruction(_LOAD, _ARGUMENTS + offset),
            _fail_if(test, value, errno.EPERM),
        ]
    return b"".join([*program, _instruction(_RETURN, _ALLOW)])
