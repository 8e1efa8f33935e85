//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Both functions keep four values in the 64-bit lanes of a vector. The text of the
// first and third shares one vector and that of the second and fourth another, so
// that unpacking the two puts the four in order.

#define VECTOR(name, a, b, c, d) \
	DATA  name<>+0(SB)/8, $a;  \
	DATA  name<>+8(SB)/8, $b;  \
	DATA  name<>+16(SB)/8, $c; \
	DATA  name<>+24(SB)/8, $d; \
	GLOBL name<>(SB), RODATA|NOPTR, $32

#define HALVES(name, low, high) VECTOR(name, low, high, low, high)
#define LANES(name, value) HALVES(name, value, value)

LANES(one, 1)
LANES(eight, 8)
LANES(sixteen, 16)
LANES(eighteen, 18)
LANES(lowByte, 0xff)
LANES(lowHalf, 0xffffffff)
LANES(minus, 0x2d)
LANES(codeBits, 0xf0ff)
LANES(hundredMillion, 100000000)
LANES(twoTo52, 0x4330000000000000)
LANES(zeroDigits, 0x3030303030303030)
LANES(nines, 0x0909090909090909)
LANES(eights, 0x0808080808080808)
LANES(byTen, 0x010a010a010a010a)
LANES(byHundred, 0x0001006400010064)
LANES(byTenThousand, 0x0001271000012710)
HALVES(minusFirst, 0x303030303030302d, 0x3030303030303030)
HALVES(indexes, 0x0706050403020100, 0x0f0e0d0c0b0a0908)
HALVES(ordinals, 0x0807060504030201, 0x100f0e0d0c0b0a09)
HALVES(fromEnd, 0xf7f6f5f4f3f2f1f0, 0xfffefdfcfbfaf9f8)
VECTOR(powers, 0x0000000a00000001, 0x000003e800000064, 0x000186a000002710, 0x00989680000f4240) // 10^0 to 10^7
VECTOR(eighthPowers, 0x05f5e10000000001, 0, 0, 0)                                              // 10^0 and 10^8
VECTOR(evens, 0x0000000200000000, 0x0000000600000004, 0, 0)

// The four bytes at setBits+4*n list the set bits of n.
DATA setBits<>+0(SB)/8, $0x0000000000000000
DATA setBits<>+8(SB)/8, $0x0000010000000001
DATA setBits<>+16(SB)/8, $0x0000020000000002
DATA setBits<>+24(SB)/8, $0x0002010000000201
DATA setBits<>+32(SB)/8, $0x0000030000000003
DATA setBits<>+40(SB)/8, $0x0003010000000301
DATA setBits<>+48(SB)/8, $0x0003020000000302
DATA setBits<>+56(SB)/8, $0x0302010000030201
GLOBL setBits<>(SB), RODATA|NOPTR, $64

// BEGIN leaves in Y15 the last offset at which 32 bytes can be read.
#define BEGIN \
	MOVQ         data_base+0(FP), SI;    \
	MOVQ         data_len+8(FP), AX;     \
	SUBQ         $32, AX;                \
	VMOVQ        AX, X15;                \
	VPBROADCASTQ X15, Y15;               \
	MOVQ         spans_base+24(FP), R8;  \
	MOVQ         spans_len+32(FP), R9;   \
	MOVQ         values_base+56(FP), DI; \
	MOVQ         missed_base+80(FP), R10; \
	XORL         R11, R11;               \
	XORL         R12, R12;               \
	LEAQ         setBits<>(SB), R13;     \
	VPXOR        Y14, Y14, Y14

// SPANS leaves the four sizes in Y1 and the starts in AX, BX, CX and DX, or misses all four.
#define SPANS \
	VMOVDQU  (R8)(R12*8), Y0;       \
	VPSRLQ   $32, Y0, Y1;           \
	VPAND    lowHalf<>(SB), Y0, Y0; \
	VPSUBQ   Y0, Y1, Y1;            \
	VPCMPGTQ Y15, Y0, Y0;           \
	VPTEST   Y0, Y0;                \
	MOVL     $15, AX;               \
	JNZ      note;                  \
	MOVL     (R8)(R12*8), AX;       \
	MOVL     8(R8)(R12*8), BX;      \
	MOVL     16(R8)(R12*8), CX;     \
	MOVL     24(R8)(R12*8), DX

// LOAD takes 16 bytes of each text, from an offset on.
#define LOAD(offset, xa, ya, xb, yb) \
	VMOVDQU     offset(SI)(AX*1), xa;         \
	VMOVDQU     offset(SI)(BX*1), xb;         \
	VINSERTI128 $1, offset(SI)(CX*1), ya, ya; \
	VINSERTI128 $1, offset(SI)(DX*1), yb, yb

// NOTE lists as missed those of the four rows whose bits are set in AX, and moves on.
#define NOTE \
	VMOVD        R12, X0;           \
	VPBROADCASTD X0, X0;            \
	VPMOVZXBD    (R13)(AX*4), X1;   \
	VPADDD       X0, X1, X0;        \
	VMOVDQU      X0, (R10)(R11*4);  \
	POPCNTL      AX, AX;            \
	ADDQ         AX, R11;           \
	ADDQ         $4, R12;           \
	CMPQ         R12, R9;           \
	JB           loop;              \
	VZEROUPPER

// POINTS sums the ordinals of the points within each text, for each half of it.
// A sum of several moves the wrong digits, but a point is then still among them.
#define POINTS(text, sizes, sums) \
	VPCMPEQB Y13, text, sums;            \
	VPCMPGTB indexes<>(SB), sizes, Y0;   \
	VPAND    ordinals<>(SB), sums, sums; \
	VPAND    Y0, sums, sums;             \
	VPSADBW  Y14, sums, sums

// DIGITS moves the digits of text to its end, without the sign or the point, whose
// ordinal is in all bytes of points. It leaves them in fours, and any excess over 9 in sizes.
#define DIGITS(text, sizes, points) \
	VPADDB     fromEnd<>(SB), sizes, sizes;    \
	VPCMPGTB   sizes, points, points;          \
	VPADDB     points, sizes, sizes;           \
	VPCMPEQB   minusFirst<>(SB), text, points; \
	VPXOR      zeroDigits<>(SB), text, text;   \
	VPANDN     text, points, text;             \
	VPSHUFB    sizes, text, text;              \
	VPSUBUSB   nines<>(SB), text, sizes;       \
	VPMADDUBSW byTen<>(SB), text, text;        \
	VPMADDWD   byHundred<>(SB), text, text

// func numbersAVX2(data []byte, spans []Span, target *numberTarget, values []byte, missed []uint32) int
TEXT ·numbersAVX2(SB), NOSPLIT, $0-112
	BEGIN
	MOVQ         target+48(FP), AX
	MOVQ         numberTarget_width(AX), R14
	VPBROADCASTB numberTarget_point(AX), Y13
	VPBROADCASTQ numberTarget_scale(AX), Y12
	VPBROADCASTQ numberTarget_largest(AX), Y11
	VPBROADCASTQ numberTarget_code(AX), Y10

	PCALIGN $32

loop:
	SPANS
	LOAD(0, X2, Y2, X3, Y3)
	VPSHUFB Y14, Y1, Y4
	VPSHUFB eights<>(SB), Y1, Y5
	POINTS(Y2, Y4, Y6)
	POINTS(Y3, Y5, Y7)
	VPUNPCKLQDQ Y7, Y6, Y0
	VPUNPCKHQDQ Y7, Y6, Y6
	VPADDQ      Y0, Y6, Y6         // the ordinal of the point, or 0
	VPUNPCKLQDQ Y3, Y2, Y9         // the first eight bytes
	VPSHUFB     Y14, Y6, Y0
	DIGITS(Y2, Y4, Y0)
	VPSHUFB     eights<>(SB), Y6, Y0
	DIGITS(Y3, Y5, Y0)

	VPACKUSDW Y3, Y2, Y2
	VPMADDWD  byTenThousand<>(SB), Y2, Y2
	VPSRLQ    $32, Y2, Y3
	VPMULUDQ  hundredMillion<>(SB), Y2, Y2
	VPADDQ    Y3, Y2, Y2                   // the digits

	// Y4 gathers the reasons to miss a lane, which is then not zero.
	VPACKSSWB Y5, Y4, Y4
	VPCMPGTQ  sixteen<>(SB), Y1, Y0
	VPOR      Y0, Y4, Y4
	VPAND     lowByte<>(SB), Y9, Y8
	VPCMPEQQ  minus<>(SB), Y8, Y8   // -1 for a minus
	VPCMPGTQ  Y14, Y6, Y7           // -1 for a point
	VPSUBQ    Y6, Y1, Y6
	VPAND     Y7, Y6, Y6            // the digits after the point
	VPADDQ    Y8, Y1, Y1
	VPADDQ    Y7, Y1, Y1            // the number of digits
	VPAND     eight<>(SB), Y8, Y0
	VPSRLVQ   Y0, Y9, Y9
	VPAND     codeBits<>(SB), Y9, Y9
	VPCMPEQQ  Y10, Y9, Y9
	VPCMPGTQ  one<>(SB), Y1, Y0
	VPAND     Y0, Y9, Y9
	VPOR      Y9, Y4, Y4
	VPCMPGTQ  Y14, Y1, Y9           // -1 if there is a digit
	TESTQ     R14, R14
	JNZ       integer

	// Dividing two exact doubles rounds once.
	VPCMPGTQ Y11, Y2, Y0
	VPERMD   powers<>(SB), Y6, Y3
	VPSRLQ   $3, Y6, Y6
	VPERMD   eighthPowers<>(SB), Y6, Y6
	VPMULUDQ Y6, Y3, Y3
	VPOR     twoTo52<>(SB), Y2, Y2
	VPOR     twoTo52<>(SB), Y3, Y3
	VSUBPD   twoTo52<>(SB), Y2, Y2
	VSUBPD   twoTo52<>(SB), Y3, Y3
	VDIVPD   Y3, Y2, Y2
	VPSLLQ   $63, Y8, Y8
	VPOR     Y8, Y2, Y2

eightBytes:
	VMOVDQU Y2, (DI)(R12*8)

judge:
	VPOR      Y0, Y4, Y4
	VPCMPEQQ  Y14, Y4, Y4
	VPAND     Y9, Y4, Y4
	VMOVMSKPD Y4, AX
	XORL      $15, AX

note:
	NOTE
	MOVQ R11, ret+104(FP)
	RET

integer:
	// Up to seven zeros are added, to at most 18 digits.
	VPSUBQ   Y6, Y12, Y6
	VPSRLQ   $3, Y6, Y0
	VPOR     Y0, Y4, Y4
	VPADDQ   Y6, Y1, Y1
	VPCMPGTQ eighteen<>(SB), Y1, Y0
	VPOR     Y0, Y4, Y4
	VPERMD   powers<>(SB), Y6, Y6
	VPSRLQ   $32, Y2, Y3
	VPMULUDQ Y6, Y2, Y2
	VPMULUDQ Y6, Y3, Y3
	VPSLLQ   $32, Y3, Y3
	VPADDQ   Y3, Y2, Y2
	VPCMPGTQ Y11, Y2, Y0
	VPXOR    Y8, Y2, Y2
	VPSUBQ   Y8, Y2, Y2
	CMPQ     R14, $8
	JE       eightBytes
	JA       sixteenBytes
	VMOVDQU  evens<>(SB), Y3
	VPERMD   Y2, Y3, Y2
	VMOVDQU  X2, (DI)(R12*4)
	JMP      judge

sixteenBytes:
	VPERMQ      $0xd8, Y2, Y2
	VPCMPGTQ    Y2, Y14, Y3
	VPUNPCKLQDQ Y3, Y2, Y5
	VPUNPCKHQDQ Y3, Y2, Y2
	LEAQ        (R12)(R12*1), AX
	VMOVDQU     Y5, (DI)(AX*8)
	VMOVDQU     Y2, 32(DI)(AX*8)
	JMP         judge

HALVES(fieldLimits, 0x001f000c00630063, 0x0000003b003b0017)  // 99, 99, 12, 31, 23, 59, 59
HALVES(fieldWeights, 0x0001010000010064, 0x00000001003c0e10) // 100, 1, 256, 1, 3600, 60, 1
HALVES(monthLengths, 0x1f1e1f1e1f1c1f00, 0x0000001f1e1f1e1f)
LANES(lowestByte, 0x8080808080808000)
LANES(three, 3)
LANES(twelve, 12)
LANES(lastYear, 9998)
LANES(quadrennium, 1461)
LANES(perHundred, 5243)           // times 2^-19
LANES(monthSlope, 979)            // times 2^-5
LANES(monthIntercept, 2919)
LANES(epoch, 719469)
LANES(dayMicros, 10546875)        // times 2^13
LANES(tenThousand, 10000)
LANES(million, 1000000)

// FIT leaves in excess what the text has over the layout, from one half of that.
#define FIT(half, a, b, excessA, excessB) \
	VBROADCASTI128 timeLayout_template+half(R14), Y0; \
	VPXOR          Y0, a, a;                          \
	VPXOR          Y0, b, b;                          \
	VBROADCASTI128 timeLayout_most+half(R14), Y0;     \
	VPSUBUSB       Y0, a, excessA;                    \
	VPSUBUSB       Y0, b, excessB

// PICK shuffles the two halves of a text into one.
#define PICK(low, high, byLow, byHigh, out) \
	VPSHUFB byHigh, high, Y0; \
	VPSHUFB byLow, low, out;  \
	VPOR    Y0, out, out

// func timesAVX2(data []byte, spans []Span, layout *timeLayout, values []byte, missed []uint32) int
//
// It misses leap days, and the years 1 and 9999, which an offset could take out of range.
TEXT ·timesAVX2(SB), NOSPLIT, $0-112
	BEGIN
	MOVQ           layout+48(FP), R14
	VBROADCASTI128 timeLayout_fields(R14), Y12
	VBROADCASTI128 timeLayout_fields+16(R14), Y13

	PCALIGN $32

loop:
	SPANS
	VPBROADCASTQ timeLayout_length(R14), Y0
	VPXOR        Y0, Y1, Y1                 // gathers the reasons to miss a lane
	LOAD(0, X2, Y2, X3, Y3)
	FIT(0, Y2, Y3, Y6, Y7)
	CMPQ         timeLayout_length(R14), $16
	JBE          pick                       // no shuffle takes from the second half
	LOAD(16, X4, Y4, X5, Y5)
	FIT(16, Y4, Y5, Y8, Y9)
	VPOR         Y8, Y6, Y6
	VPOR         Y9, Y7, Y7

pick:
	PICK(Y2, Y4, Y12, Y13, Y8)
	PICK(Y3, Y5, Y12, Y13, Y9)
	VPMADDUBSW  byTen<>(SB), Y8, Y8
	VPMADDUBSW  byTen<>(SB), Y9, Y9
	VPSUBUSW    fieldLimits<>(SB), Y8, Y0
	VPOR        Y0, Y6, Y6
	VPSUBUSW    fieldLimits<>(SB), Y9, Y0
	VPOR        Y0, Y7, Y7
	VPACKSSWB   Y7, Y6, Y6
	VPOR        Y6, Y1, Y1
	VPMADDWD    fieldWeights<>(SB), Y8, Y8
	VPMADDWD    fieldWeights<>(SB), Y9, Y9
	VPUNPCKLQDQ Y9, Y8, Y6
	VPUNPCKHQDQ Y9, Y8, Y8                 // the seconds of the day, in two parts
	VPSRLQ      $40, Y6, Y7                // month
	VPSRLQ      $32, Y6, Y9
	VPAND       lowByte<>(SB), Y9, Y9      // day
	VPAND       lowHalf<>(SB), Y6, Y6      // year

	VPOR     lowestByte<>(SB), Y7, Y0
	VMOVDQU  monthLengths<>(SB), Y10
	VPSHUFB  Y0, Y10, Y10
	VPCMPGTQ Y10, Y9, Y10
	VPCMPEQQ Y14, Y9, Y0
	VPOR     Y0, Y10, Y10
	VPCMPGTQ lastYear<>(SB), Y6, Y0
	VPOR     Y0, Y10, Y10
	VPOR     Y10, Y1, Y1
	VPCMPEQQ Y14, Y1, Y1
	VPCMPGTQ one<>(SB), Y6, Y0
	VPAND    Y0, Y1, Y1

	// As in epochDay, years start in March.
	VMOVDQU  three<>(SB), Y0
	VPCMPGTQ Y7, Y0, Y0
	VPADDQ   Y0, Y6, Y6
	VPAND    twelve<>(SB), Y0, Y0
	VPADDQ   Y0, Y7, Y7
	VPMULUDQ monthSlope<>(SB), Y7, Y7
	VPSUBQ   monthIntercept<>(SB), Y7, Y7
	VPSRLQ   $5, Y7, Y7
	VPADDQ   Y7, Y9, Y9
	VPMULUDQ quadrennium<>(SB), Y6, Y0
	VPSRLQ   $2, Y0, Y0
	VPADDQ   Y0, Y9, Y9
	VPMULUDQ perHundred<>(SB), Y6, Y6
	VPSRLQ   $19, Y6, Y6
	VPSUBQ   Y6, Y9, Y9
	VPSRLQ   $2, Y6, Y6
	VPADDQ   Y6, Y9, Y9
	VPSUBQ   epoch<>(SB), Y9, Y9
	CMPQ     timeLayout_width(R14), $4
	JNE      timestamp
	VMOVDQU  evens<>(SB), Y0
	VPERMD   Y9, Y0, Y9
	VMOVDQU  X9, (DI)(R12*4)

judge:
	VMOVMSKPD Y1, AX
	XORL      $15, AX

note:
	NOTE
	MOVQ R11, ret+104(FP)
	RET

timestamp:
	VBROADCASTI128 timeLayout_micros(R14), Y10
	VBROADCASTI128 timeLayout_micros+16(R14), Y11
	PICK(Y2, Y4, Y10, Y11, Y2)
	PICK(Y3, Y5, Y10, Y11, Y3)
	VPUNPCKLQDQ    Y3, Y2, Y2
	VPMADDUBSW     byTen<>(SB), Y2, Y2
	VPMADDWD       byHundred<>(SB), Y2, Y2
	VPSRLQ         $32, Y2, Y3
	VPMULUDQ       tenThousand<>(SB), Y2, Y2
	VPADDQ         Y3, Y2, Y2
	VPSRLQ         $32, Y8, Y0
	VPADDQ         Y0, Y8, Y8
	VPMULUDQ       million<>(SB), Y8, Y8
	VPMULDQ        dayMicros<>(SB), Y9, Y9
	VPSLLQ         $13, Y9, Y9
	VPBROADCASTQ   timeLayout_offset(R14), Y0
	VPSUBQ         Y0, Y2, Y2
	VPADDQ         Y8, Y2, Y2
	VPADDQ         Y9, Y2, Y2
	VMOVDQU        Y2, (DI)(R12*8)
	JMP            judge
