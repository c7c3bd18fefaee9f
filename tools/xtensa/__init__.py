"""Compiles C to Xtensa machine code with LLVM, and gives the commands that run it under QEMU."""

from collections.abc import Sequence
from pathlib import Path

from tools.compilers import INCLUDES, WARNINGS, run

HERE = Path(__file__).parent
CORE = "de233_fpu"  # QEMU has no ESP32; this core has the same base instructions and FPU
TARGET = ["-mtriple=xtensa", "-mcpu=esp32", "-mattr=-mul32high"]  # which that core lacks
# With this -icount, an instruction takes 1024 ns of a 40 MHz clock.
TICKS_PER_INSTRUCTION = 40.96
BOARD = ["-M", "sim", "-cpu", CORE, "-semihosting", "-icount", "shift=10,sleep=off"]
NO_DEVICES = ["-display", "none", "-monitor", "none", "-serial", "none"]


def _assemble(text: str, target: Path) -> Path:
    run("llvm-mc-22", "-triple=xtensa", "-mcpu=esp32", "-filetype=obj", "-o", target, stdin=text)
    return target


def compile_c(source: Path, folder: Path, flags: Sequence[str] = (), fused: bool = False) -> Path:
    """`fused` turns each a * b + c into one instruction, as Espressif's GCC does unless told not to."""
    contraction = "-ffp-contract=on" if fused else "-ffp-contract=off"
    front = ["clang-22", "--target=xtensa", "-std=c99", "-O2", "-nostdlibinc", f"-I{HERE / 'include'}"]
    options = ["-fomit-frame-pointer", contraction, *WARNINGS, *INCLUDES, *flags]
    code = run(*front, *options, "-S", "-emit-llvm", "-o", "-", source).replace("llvm.fmuladd.", "llvm.fma.")
    assembly = run("llc-22", *TARGET, "-O2", stdin=code)
    aligned = assembly.replace("\t.literal_position", "\t.p2align 2\n\t.literal_position")  # LLVM 22 forgets
    return _assemble(aligned, folder / f"{source.parent.name}_{source.stem}.o")


def _link(objects: Sequence[Path], start: str, program: Path, *options: str | Path) -> None:
    start_up = _assemble((HERE / start).read_text(), program.with_name("start.o"))
    runtime = compile_c(HERE / "runtime.c", program.parent, ["-fno-builtin"])
    quiet = ["-z", "noexecstack", "--no-warn-rwx-segments"]
    run("xtensa-lx106-elf-ld", "--no-relax", *quiet, *options, start_up, runtime, *objects, "-o", program)


def link_fast(objects: Sequence[Path], program: Path) -> list[str]:
    """Link for user-mode emulation, and return the command that runs the program."""
    _link(objects, "linux.s", program)
    return ["qemu-xtensa", "-cpu", CORE, str(program)]


def link_counted(objects: Sequence[Path], program: Path) -> list[str]:
    """Link for a whole emulated board, which is slower but counts instructions."""
    _link(objects, "bare.s", program, "-T", HERE / "bare.ld")
    return ["qemu-system-xtensa", *BOARD, *NO_DEVICES, "-device", f"loader,file={program},cpu-num=0"]
