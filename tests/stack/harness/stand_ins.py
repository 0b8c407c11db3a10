"""Stand-ins for the release binaries: only the bytes that the build scripts look at."""

X86_64 = b"\x3e\x00"
ARM64 = b"\xb7\x00"


def executable(machine: bytes = X86_64, glibc: bytes = b"2.34") -> bytes:
    return b"\x7fELF".ljust(18, b"\0") + machine + b"\0GLIBC_2.2.5\0GLIBC_" + glibc + b"\0"
