//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// BROADCAST fills the vector y, whose lower half is x, with the byte in AX.
#define BROADCAST(x, y) \
	VMOVD        AX, x; \
	VPBROADCASTB x, y

// MATCH stores at field(DI), and leaves in AX, the mask of the bytes of Y0 and
// Y1 that equal those of pattern.
#define MATCH(pattern, field) \
	VPCMPEQB  Y0, pattern, Y2; \
	VPCMPEQB  Y1, pattern, Y3; \
	VPMOVMSKB Y2, AX;          \
	VPMOVMSKB Y3, BX;          \
	SHLQ      $32, BX;         \
	ORQ       BX, AX;          \
	MOVQ      AX, field(DI)

// func classifyAVX2(dst []masks, text []byte, separator, quote byte) (ascii, quotes bool)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-58
	MOVQ    dst_base+0(FP), DI
	MOVQ    dst_len+8(FP), CX
	MOVQ    text_base+24(FP), SI
	MOVBLZX separator+48(FP), AX
	BROADCAST(X4, Y4)
	MOVBLZX quote+49(FP), AX
	BROADCAST(X5, Y5)
	MOVL    $13, AX
	BROADCAST(X6, Y6)
	MOVL    $10, AX
	BROADCAST(X7, Y7)
	VPXOR   Y8, Y8, Y8           // all bytes, ORed
	XORL    DX, DX               // all quote masks, ORed
	TESTQ   CX, CX
	JZ      done

word:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VPOR    Y0, Y1, Y2
	VPOR    Y2, Y8, Y8
	MATCH(Y4, masks_separator)
	MATCH(Y5, masks_quote)
	ORQ     AX, DX
	MATCH(Y6, masks_cr)
	MATCH(Y7, masks_lf)
	ADDQ    $const_wordBytes, SI
	ADDQ    $masks__size, DI
	DECQ    CX
	JNZ     word

done:
	VPMOVMSKB Y8, AX
	VZEROUPPER
	TESTL     AX, AX
	SETEQ     ascii+56(FP)
	TESTQ     DX, DX
	SETNE     quotes+57(FP)
	RET

// EMIT stores at offset(R10) the position of the lowest bit of AX plus R8, and
// clears that bit.
#define EMIT(offset) \
	TZCNTQ AX, BX; \
	BLSRQ  AX, AX; \
	ADDL   R8, BX; \
	MOVL   BX, offset(R10)

// At least the usual number of offsets is written for every word, so that the
// inner loop is predictable; the next word overwrites the excess. No word
// writes more than 64.
//
// func flattenBMI(dst []uint32, words []uint64, base uint32, usual int) int
TEXT ·flattenBMI(SB), NOSPLIT, $0-72
	MOVQ  dst_base+0(FP), DI
	MOVQ  words_base+24(FP), SI
	MOVQ  words_len+32(FP), CX
	MOVL  base+48(FP), R8
	MOVQ  usual+56(FP), R9
	TESTQ CX, CX
	JZ    done

word:
	MOVQ    (SI), AX
	POPCNTQ AX, DX
	MOVQ    DI, R10
	LEAQ    (DI)(DX*4), DI
	CMPQ    DX, R9
	CMOVQLT R9, DX

four:
	EMIT(0)
	EMIT(4)
	EMIT(8)
	EMIT(12)
	ADDQ $16, R10
	SUBQ $4, DX
	JG   four

	ADDL $const_wordBytes, R8
	ADDQ $8, SI
	DECQ CX
	JNZ  word

done:
	SUBQ dst_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+64(FP)
	RET

// KEEP appends at DI those of the 8 bytes at offset(SI) that are marked in the
// low byte of AX, and shifts that byte out.
#define KEEP(offset) \
	MOVBLZX AX, BX;         \
	SHRL    $8, AX;         \
	VMOVQ   offset(SI), X2; \
	VMOVQ   (R9)(BX*8), X3; \
	VPSHUFB X3, X2, X2;     \
	VMOVQ   X2, (DI);       \
	POPCNTL BX, BX;         \
	ADDQ    BX, DI

// Each step takes 32 bytes and drops every second quote, without a branch.
//
// func undoubleAVX2(dst, text []byte, quote byte, shuffles *[256][8]byte) int
TEXT ·undoubleAVX2(SB), NOSPLIT, $0-72
	MOVQ    dst_base+0(FP), DI
	MOVQ    text_base+24(FP), SI
	MOVQ    text_len+32(FP), CX  // bytes left
	MOVBLZX quote+48(FP), AX
	BROADCAST(X1, Y1)
	MOVL    $0xAAAAAAAA, R8      // which of the next quotes to drop
	MOVQ    shuffles+56(FP), R9

step:
	VPCMPEQB  (SI), Y1, Y0
	VPMOVMSKB Y0, DX
	PDEPL     DX, R8, AX
	NOTL      AX
	MOVL      $32, BX
	CMPQ      CX, BX
	CMOVQLT   CX, BX
	BZHIL     BX, AX, AX
	KEEP(0)
	KEEP(8)
	KEEP(16)
	KEEP(24)
	POPCNTL   DX, DX
	ANDL      $1, DX
	NEGL      DX
	XORL      DX, R8       // an odd number of quotes leaves a pair half done
	ADDQ      $32, SI
	SUBQ      $32, CX
	JG        step

	VZEROUPPER
	SUBQ dst_base+0(FP), DI
	MOVQ DI, ret+64(FP)
	RET
