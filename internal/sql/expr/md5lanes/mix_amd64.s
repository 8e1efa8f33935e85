//go:build !purego

#include "textflag.h"

// The four functions of RFC 1321, into t. Y13 is all ones.
#define F(b, c, d, t) VPXOR c, d, t; VPAND b, t, t; VPXOR d, t, t
#define G(b, c, d, t) VPXOR b, c, t; VPAND d, t, t; VPXOR c, t, t
#define H(b, c, d, t) VPXOR c, d, t; VPXOR b, t, t
#define I(b, c, d, t) VPXOR Y13, d, t; VPOR b, t, t; VPXOR c, t, t

// HALF is a step for eight lanes, with its constant in Y8 and the offset of its word in DX.
#define HALF(f, a, b, c, d, half, shift) \
	VPADDD half(SI)(DX*1), Y8, Y9; \
	VPADDD Y9, a, a; \
	f(b, c, d, Y9); \
	VPADDD Y9, a, a; \
	VPSLLD $shift, a, Y9; \
	VPSRLD $(32-shift), a, a; \
	VPOR   Y9, a, a; \
	VPADDD b, a, a

// STEP does both halves, whose work overlaps, and moves on so many words.
#define STEP(f, a, b, c, d, a2, b2, c2, d2, shift, stride) \
	VPBROADCASTD (BX), Y8; \
	HALF(f, a, b, c, d, 0, shift); \
	HALF(f, a2, b2, c2, d2, 32, shift); \
	ADDQ $4, BX; \
	ADDQ $(64*stride), DX; \
	ANDQ $(64*15), DX

#define ROUND(f, again, first, stride, s0, s1, s2, s3) \
	MOVQ $(64*first), DX; \
	MOVQ $4, CX; \
again: \
	STEP(f, Y0, Y2, Y4, Y6, Y1, Y3, Y5, Y7, s0, stride); \
	STEP(f, Y6, Y0, Y2, Y4, Y7, Y1, Y3, Y5, s1, stride); \
	STEP(f, Y4, Y6, Y0, Y2, Y5, Y7, Y1, Y3, s2, stride); \
	STEP(f, Y2, Y4, Y6, Y0, Y3, Y5, Y7, Y1, s3, stride); \
	DECQ CX; \
	JNZ  again

#define EACH(do) do(0, Y0); do(32, Y1); do(64, Y2); do(96, Y3); do(128, Y4); do(160, Y5); do(192, Y6); do(224, Y7)
#define LOAD(at, y) VMOVDQU at(DI), y
#define ADD(at, y) VPADDD at(DI), y, y; VMOVDQU y, at(DI)

// func mix(state *[4]vector, words *[16]vector)
TEXT ·mix(SB), NOSPLIT, $0-16
	MOVQ     state+0(FP), DI
	MOVQ     words+8(FP), SI
	LEAQ     ·sines(SB), BX
	VPCMPEQD Y13, Y13, Y13
	EACH(LOAD)
	ROUND(F, round1, 0, 1, 7, 12, 17, 22)
	ROUND(G, round2, 1, 5, 5, 9, 14, 20)
	ROUND(H, round3, 5, 3, 4, 11, 16, 23)
	ROUND(I, round4, 0, 7, 6, 10, 15, 21)
	EACH(ADD)
	VZEROUPPER
	RET
