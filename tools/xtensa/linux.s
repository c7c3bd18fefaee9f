# Start-up under qemu-xtensa, which plays the Linux kernel and spills register windows itself.
# A system call takes its number in a2, and its arguments in a6, a3 and a4.

        .macro  system_call name, number
        .global \name
        .p2align 2
\name:  entry   a1, 32
        or      a6, a2, a2
        movi    a2, \number
        syscall
        retw
        .endm

        .text
        .p2align 2
        .literal_position
        .literal .Lmain, main
        .literal .Lexit, host_exit

        system_call host_read, 12
        system_call host_write, 13
        system_call host_exit, 118

        .global _start
        .p2align 2
_start: l32r    a8, .Lmain
        callx8  a8
        l32r    a8, .Lexit
        callx8  a8
