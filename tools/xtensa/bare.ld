/* Data starts on a fresh page: QEMU retranslates any page of code that is written to. */
ENTRY(_start)
SECTIONS {
    .text 0x100000 : { KEEP(*(.vectors)) *(.literal* .text*) }
    .data ALIGN(4096) : { *(.rodata* .data*) }
    .bss : {
        *(.bss* COMMON)
        . = ALIGN(16);
        stack_bottom = .;
        . += 16K;
        stack_top = .;
    }
}
