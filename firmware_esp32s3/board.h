/* Where the microphone is. On an ESP32-S3, keep off GPIO 0, 3, 19, 20, 26 to 37, 43 to 46. */
#ifndef BOARD_H
#define BOARD_H

#ifdef BOARD_XIAO_SENSE

#define BOARD_NAME "xiao_sense"
#define MICROPHONE_IS_PDM 1
#define MICROPHONE_CLOCK_GPIO 42
#define MICROPHONE_DATA_GPIO 41

#else

#define BOARD_NAME "devkitc"
#define MICROPHONE_IS_PDM 0
#define MICROPHONE_CLOCK_GPIO 4 /* SCK or BCLK */
#define MICROPHONE_WORD_GPIO 5  /* WS or LRCL */
#define MICROPHONE_DATA_GPIO 6  /* SD or DOUT */

#endif

#endif
