//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA places<>+0(SB)/8, $0x0706050403020100
DATA places<>+8(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL places<>(SB), RODATA|NOPTR, $16

// STORE_WORDS joins 32 low bytes with as many high ones.
#define STORE_WORDS(low, high, field) \
	VPUNPCKLBW high, low, Y3;       \
	VPUNPCKHBW high, low, Y4;       \
	VPERM2I128 $0x20, Y4, Y3, Y6;   \
	VPERM2I128 $0x31, Y4, Y3, Y7;   \
	VMOVDQU    Y6, field(DI)(CX*2); \
	VMOVDQU    Y7, field+32(DI)(CX*2)

#define SPLAT(value, x, y) \
	MOVL         $value, AX; \
	VMOVD        AX, x;      \
	VPBROADCASTB x, y

// func describeSnappy(block *snappyBlock, src *byte, n int)
TEXT ·describeSnappy(SB), NOSPLIT, $0-24
	MOVQ  block+0(FP), DI
	MOVQ  src+8(FP), SI
	MOVQ  n+16(FP), DX
	SPLAT(1, X9, Y9)
	SPLAT(3, X10, Y10)
	SPLAT(7, X11, Y11)
	SPLAT(16, X12, Y12)
	SPLAT(59, X13, Y13)
	SPLAT(63, X14, Y14)
	SPLAT(0xf0, X15, Y15)
	VPXOR Y8, Y8, Y8
	XORQ  CX, CX

next:
	VMOVDQU  (SI)(CX*1), Y0
	VPSRLW   $2, Y0, Y1
	VPAND    Y14, Y1, Y1 // the tag's upper six bits
	VPAND    Y10, Y0, Y2 // its kind
	VPCMPEQB Y8, Y2, Y3  // a literal
	VPCMPEQB Y9, Y2, Y4  // a copy with an offset of 11 bits

	VPADDB  Y9, Y1, Y5
	VPAND   Y3, Y5, Y5
	VPADDB  Y9, Y2, Y6
	VPADDB  Y5, Y6, Y5
	VMOVDQU Y5, snappyBlock_size(DI)(CX*1)

	VPSRLW    $5, Y0, Y0
	VPAND     Y11, Y0, Y0
	VMOVDQU   2(SI)(CX*1), Y5
	VPBLENDVB Y4, Y0, Y5, Y0
	VPANDN    Y0, Y3, Y0          // the offset's high byte
	VPANDN    1(SI)(CX*1), Y3, Y5 // and its low byte

	VPCMPEQB  Y10, Y2, Y2 // Go gets copies with long offsets,
	VPCMPGTB  Y13, Y1, Y6 // long literals,
	VPOR      Y0, Y5, Y7
	VPCMPEQB  Y8, Y7, Y7  // and copies with no offset.
	VPBLENDVB Y3, Y6, Y7, Y6
	VPOR      Y6, Y2, Y2
	VPAND     Y11, Y1, Y6
	VPADDB    Y10, Y6, Y6
	VPBLENDVB Y4, Y6, Y1, Y1
	VPOR      Y2, Y1, Y1
	VMOVDQU   Y1, snappyBlock_length(DI)(CX*1)

	VPSLLW $4, Y1, Y1
	VPAND  Y15, Y1, Y1

	VPSUBUSB Y12, Y5, Y2
	VPOR     Y0, Y2, Y2
	VPCMPEQB Y8, Y2, Y2 // the offset is within the history
	VPAND    Y5, Y2, Y2
	VPXOR    Y2, Y5, Y5
	STORE_WORDS(Y1, Y2, snappyBlock_mask)
	STORE_WORDS(Y5, Y0, snappyBlock_far)

	CMPQ CX, DX
	LEAQ 32(CX), CX
	JLT  next

	VBROADCASTI128 places<>(SB), Y9
	XORQ           CX, CX

pairs:
	VMOVDQU   snappyBlock_size(DI)(CX*1), Y0
	VMOVDQU   snappyBlock_size+16(DI)(CX*1), Y1
	VPADDB    Y9, Y0, Y2 // where the next element starts, among the 32 bytes of both
	VPSHUFB   Y2, Y0, Y3
	VPSHUFB   Y2, Y1, Y1
	VPSLLW    $3, Y2, Y2
	VPBLENDVB Y2, Y1, Y3, Y3
	VPADDB    Y3, Y0, Y0
	VMOVDQU   Y0, snappyBlock_pair(DI)(CX*1)
	ADDQ      $32, CX
	CMPQ      CX, DX
	JLT       pairs
	VZEROUPPER
	RET

// ADVANCE makes the next history, X0, by the mask in X1 and the bytes before DX, and writes it before DI.
#define ADVANCE \
	VPSHUFB   X1, X0, X0;          \
	VPBLENDVB X1, -16(DX), X0, X0; \
	VMOVDQU   X0, -16(DI)

// LOCATE moves DI past the element at this, whose length less 1 is in CX. It leaves the element's
// mask in X1, and in DX the end of what it takes from memory: a literal ends where the next starts.
#define LOCATE(this, next, refuse) \
	MOVWLZX snappyBlock_far(R10)(this*2), AX;  \
	LEAQ    1(DI)(CX*1), DI;                   \
	MOVQ    DI, DX;                            \
	SUBQ    AX, DX;                            \
	CMPQ    DX, R11;                           \
	JLT     refuse;                            \
	LEAQ    (next)(R9*1), CX;                  \
	TESTL   AX, AX;                            \
	CMOVQEQ CX, DX;                            \
	MOVWLZX snappyBlock_mask(R10)(this*2), AX; \
	VMOVDQU (R13)(AX*1), X1

// PEEK loads what leads past the element at SI. It comes before a store, so as never to wait for it.
#define PEEK \
	MOVBLZX snappyBlock_pair(SI), R14; \
	MOVBLZX (SI), BX;                  \
	MOVBLZX snappyBlock_length(SI), CX

// Finding an element takes longer than copying it, so they go in pairs.
// func copySnappy(block *snappyBlock, src *byte, at, end int, dst *byte, written, limit int, masks *byte) (newAt, newWritten int)
TEXT ·copySnappy(SB), NOSPLIT, $0-80
	MOVQ    block+0(FP), AX
	MOVQ    at+16(FP), SI
	ADDQ    AX, SI          // the element's place in block.size
	MOVQ    end+24(FP), R8
	ADDQ    AX, R8
	MOVQ    src+8(FP), R9
	SUBQ    AX, R9          // from there to the element
	MOVQ    AX, R10
	NEGQ    R10             // and from twice that to its place in a table of words
	MOVQ    dst+32(FP), R11
	MOVQ    written+40(FP), DI
	ADDQ    R11, DI
	MOVQ    limit+48(FP), R12
	ADDQ    R11, R12
	ADDQ    $16, R11        // the least that a copy from memory can end at
	MOVQ    masks+56(FP), R13
	VMOVDQU -16(DI), X0
	PEEK

	PCALIGN $64
pair:
	CMPL    CX, $15
	JAE     long
	ADDQ    SI, BX
	LOCATE(SI, BX, refuse)
	MOVBLZX snappyBlock_length(BX), CX
	ADVANCE
	CMPL    CX, $16
	JAE     single
	ADDQ    R14, SI
	LOCATE(BX, SI, refuseSecond)

last:
	PEEK
	ADVANCE

check:
	CMPQ DI, R12
	JA   stop
	CMPQ SI, R8
	JB   pair

stop:
	SUBQ block+0(FP), SI
	MOVQ SI, newAt+64(FP)
	SUBQ dst+32(FP), DI
	MOVQ DI, newWritten+72(FP)
	RET

refuseSecond:
	MOVQ BX, SI

refuse:
	SUBQ CX, DI
	DECQ DI
	JMP  stop

single:
	MOVQ BX, SI
	PEEK
	JMP  check

long:
	CMPL    CX, $255
	JEQ     stop
	MOVWLZX snappyBlock_far(R10)(SI*2), AX
	LEAQ    16(DI), DX
	SUBQ    AX, DX
	CMPQ    DX, R11
	JLT     stop
	SUBQ    $16, DX
	LEAQ    1(SI)(R9*1), R14
	TESTL   AX, AX
	CMOVQEQ R14, DX
	MOVWLZX snappyBlock_mask(R10)(SI*2), R14
	ADDQ    BX, SI
	MOVL    R14, AX
	ORL     $0xf0, AX
	VMOVDQU (R13)(AX*1), X1
	JMP     more

piece:
	ADDQ $16, DI
	ADDQ $16, DX
	ADVANCE
	SUBL $16, CX

more:
	CMPL    CX, $16
	JAE     piece
	LEAQ    1(DI)(CX*1), DI
	LEAQ    1(DX)(CX*1), DX
	VMOVDQU (R13)(R14*1), X1
	JMP     last
