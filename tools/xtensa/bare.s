# Start-up on QEMU's `sim` board, where CCOUNT counts instructions and SIMCALL reaches the host.

        .macro  simcall_        # LLVM's assembler does not know it
        .byte   0x00, 0x51, 0x00
        .endm

# Stores or loads four registers at `offset` from `base`.
        .macro  quad op, base, offset, r0, r1, r2, r3
        \op     \r0, \base, \offset
        \op     \r1, \base, \offset + 4
        \op     \r2, \base, \offset + 8
        \op     \r3, \base, \offset + 12
        .endm

# The windowed ABI keeps a0 to a3 under the callee's stack pointer, and the rest under the caller's.
        .section .vectors, "ax"
vectors:
        quad    s32e, a5, -16, a0, a1, a2, a3
        rfwo
        .org    0x40
        quad    l32e, a5, -16, a0, a1, a2, a3
        rfwu
        .org    0x80
        quad    s32e, a9, -16, a0, a1, a2, a3
        l32e    a0, a1, -12
        quad    s32e, a0, -32, a4, a5, a6, a7
        rfwo
        .org    0xC0
        quad    l32e, a9, -16, a0, a1, a2, a3
        l32e    a7, a1, -12
        quad    l32e, a7, -32, a4, a5, a6, a7
        rfwu

# Nothing here uses CALL12. That, and any other exception, exits with 100 plus the cause.
        .irp    vector, 0x100, 0x140, 0x300, 0x340, 0x3C0
        .org    \vector
        rsr     a3, exccause
        addi    a3, a3, 100
        movi    a2, 1
        simcall_
        .endr

        .macro  host_call name, number
        .global \name
        .p2align 2
\name:  entry   a1, 32
        or      a5, a4, a4
        or      a4, a3, a3
        or      a3, a2, a2
        movi    a2, \number
        simcall_
        retw
        .endm

        .text
        .p2align 2
        .literal_position
        .literal .Lmain, main
        .literal .Lexit, host_exit
        .literal .Lvectors, vectors
        .literal .Lstack, stack_top - 32
        .literal .Lstatus, 0x40020      # windows on, user mode

        host_call host_exit, 1
        host_call host_read, 3
        host_call host_write, 4

        .global clock_ticks
        .p2align 2
clock_ticks:
        entry   a1, 32
        rsr     a2, ccount
        retw

        .global stack_pointer           # the caller's
        .p2align 2
stack_pointer:
        entry   a1, 32
        addi    a2, a1, 32
        retw

        .global _start
        .p2align 2
_start: movi    a0, 0
        wsr     a0, windowbase
        rsync
        movi    a2, 1
        wsr     a2, windowstart
        movi    a2, 0xFF                # the FPU is a coprocessor
        wsr     a2, cpenable
        l32r    a2, .Lvectors
        wsr     a2, vecbase
        l32r    a1, .Lstack
        l32r    a2, .Lstatus
        wsr     a2, ps
        rsync
        l32r    a4, .Lmain
        callx4  a4
        l32r    a4, .Lexit
        callx4  a4
