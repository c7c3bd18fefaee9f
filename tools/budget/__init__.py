"""What the C costs on Xtensa: instructions, memory and stack, counted under QEMU."""
