/* A real transform of 512 points, as a complex one of 256 over the even and odd samples. */
#include "spectrum.h"

#include "tables.h"

typedef struct {
    vfloat re, im;
} vcomplex;

/* One-sided, and undoing int16 full scale, the window's energy and the doubling in `untangle`. */
#define POWER_SCALE (2.0f / (0x1p30f * 512.0f * 192.0f * 4.0f))
/* -150 dBFS a bin. It keeps logarithms finite, and swallows any subnormal square. */
#define LEAST_POWER 1e-15f

static void load_hop(const int16_t *const *hops, const float *window, vfloat *fft) {
    for (int n = 0; n < SD_HOP_SAMPLES; n += 2 * SD_LANES) {
        vint even[SD_LANES], odd[SD_LANES];
        v_gather(hops, n, even, odd);
        SD_UNROLL for (int i = 0; i < SD_LANES; i++) {
            fft[n + 2 * i] = v_float(even[i]) * window[n + 2 * i];
            fft[n + 2 * i + 1] = v_float(odd[i]) * window[n + 2 * i + 1];
        }
    }
}

SD_INLINE vcomplex point(const vfloat *fft, int index) {
    const vcomplex z = {fft[2 * index], fft[2 * index + 1]};
    return z;
}

SD_INLINE void put_turned(vfloat *fft, int index, vfloat re, vfloat im, int turn, bool turning) {
    const float cosine = sd_twiddles[turn][0], sine = sd_twiddles[turn][1];
    fft[2 * index] = turning ? re * cosine - im * sine : re;
    fft[2 * index + 1] = turning ? re * sine + im * cosine : im;
}

SD_INLINE void butterfly(vfloat *fft, int span, int turn, bool turning) {
    const vcomplex a = point(fft, 0), b = point(fft, span);
    const vcomplex c = point(fft, 2 * span), d = point(fft, 3 * span);
    const vcomplex ac = {a.re + c.re, a.im + c.im}, a_c = {a.re - c.re, a.im - c.im};
    const vcomplex bd = {b.re + d.re, b.im + d.im}, b_d = {b.re - d.re, b.im - d.im};
    put_turned(fft, 0, ac.re + bd.re, ac.im + bd.im, 0, false);
    put_turned(fft, span, a_c.re + b_d.im, a_c.im - b_d.re, turn, turning);
    put_turned(fft, 2 * span, ac.re - bd.re, ac.im - bd.im, 2 * turn, turning);
    put_turned(fft, 3 * span, a_c.re - b_d.im, a_c.im + b_d.re, 3 * turn, turning);
}

SD_INLINE void radix4_pass(vfloat *fft, int points, int span) {
    for (int group = 0; group < points; group += 4 * span) {
        butterfly(fft + 2 * group, span, 0, false);
        for (int i = 1; i < span; i++) {
            butterfly(fft + 2 * (group + i), span, i * (SD_FRAME_SAMPLES / 4 / span), true);
        }
    }
}

SD_INLINE vfloat bin_power(vfloat re, vfloat im) {
    return (re * re + im * im) * POWER_SCALE + LEAST_POWER;
}

static void untangle(const vfloat *fft, vfloat *power) {
    for (int k = 0; k <= SD_FFT_POINTS / 2; k++) {
        const vcomplex low = point(fft, sd_digit_reversed[k]);
        const vcomplex high = point(fft, sd_digit_reversed[(SD_FFT_POINTS - k) % SD_FFT_POINTS]);
        const vcomplex even = {low.re + high.re, low.im - high.im};
        const vcomplex odd = {low.im + high.im, high.re - low.re};
        const float cosine = sd_twiddles[k][0], sine = sd_twiddles[k][1];
        const vcomplex turned = {odd.re * cosine - odd.im * sine, odd.re * sine + odd.im * cosine};
        power[k] = bin_power(even.re + turned.re, even.im + turned.im);
        power[SD_FFT_POINTS - k] = bin_power(even.re - turned.re, even.im - turned.im);
    }
    /* These two have no mirror image. */
    power[0] *= 0.5f;
    power[SD_FFT_POINTS] *= 0.5f;
}

void sd_spectrum(const int16_t *const *hops, vfloat *fft, vfloat *power) {
    load_hop(hops, sd_window, fft);
    load_hop(hops + 1, sd_window + SD_HOP_SAMPLES, fft + SD_HOP_SAMPLES);
    radix4_pass(fft, SD_FFT_POINTS, 64);
    radix4_pass(fft, SD_FFT_POINTS, 16);
    for (int first = 0; first < SD_FFT_POINTS; first += 16) { /* so few points stay in registers */
        radix4_pass(fft + 2 * first, 16, 4);
        radix4_pass(fft + 2 * first, 16, 1);
    }
    untangle(fft, power);
}
