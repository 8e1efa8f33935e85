//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The 32 bytes at lastBytes+n mask the last n bytes of a vector.
DATA lastBytes<>+32(SB)/8, $-1
DATA lastBytes<>+40(SB)/8, $-1
DATA lastBytes<>+48(SB)/8, $-1
DATA lastBytes<>+56(SB)/8, $-1
GLOBL lastBytes<>(SB), RODATA|NOPTR, $64

#define SPLAT(value, x, y) \
	MOVL         $value, AX \
	VMOVD        AX, x      \
	VPBROADCASTD x, y

// func readAVX2(data []byte, spans []Span, point byte, numbers []plainNumber, missed []uint32) int
//
// Each field is loaded as the 32 bytes that end with it, so that its last digit
// is always in the same place and no branch depends on its length. The digits
// before the point come from a second load, one byte earlier, which closes the gap.
TEXT ·readAVX2(SB), NOSPLIT, $0-112
	MOVQ data_base+0(FP), SI
	MOVQ data_len+8(FP), R14
	SUBQ $32, R14
	MOVQ spans_base+24(FP), R8
	MOVQ spans_len+32(FP), R9
	MOVQ numbers_base+56(FP), DI
	MOVQ missed_base+80(FP), R10
	XORL R11, R11                // misses
	XORL R12, R12                // index
	LEAQ lastBytes<>(SB), R13

	MOVBLZX      point+48(FP), AX
	VMOVD        AX, X8
	VPBROADCASTB X8, Y8
	SPLAT(0x30303030, X9, Y9)   // '0'
	SPLAT(0x09090909, X10, Y10) // the largest digit
	SPLAT(0x010a010a, X11, Y11) // 10, 1
	SPLAT(0x00010064, X12, Y12) // 100, 1
	SPLAT(0x00012710, X13, Y13) // 10000, 1
	TESTQ        R9, R9
	JZ           done

	PCALIGN $32

loop:
	// The field has 1 to 32 bytes, and both loads lie within data.
	MOVL Span_Start(R8)(R12*8), AX
	MOVL Span_End(R8)(R12*8), BX
	MOVQ BX, CX
	SUBQ AX, CX
	LEAQ -1(CX), DX
	CMPQ DX, $32
	JAE  miss
	LEAQ -33(BX), DX
	CMPQ DX, R14
	JAE  miss

	XORL  DX, DX
	CMPB  (SI)(AX*1), $'-'
	SETEQ DX
	MOVL  DX, plainNumber_minus(DI)
	SUBQ  DX, CX

	// AX counts the bytes after the last point, which may be in an earlier field.
	VMOVDQU   -32(SI)(BX*1), Y0
	VMOVDQU   -33(SI)(BX*1), Y2
	VPCMPEQB  Y0, Y8, Y1
	VPMOVMSKB Y1, AX
	LZCNTL    AX, AX
	VMOVDQU   (R13)(AX*1), Y1
	VPBLENDVB Y1, Y0, Y2, Y0
	CMPQ      AX, CX
	SBBQ      DX, DX                    // -1 if the point is in this field
	ANDL      DX, AX
	MOVL      AX, plainNumber_scale(DI)
	ADDQ      DX, CX                    // the number of digits
	JZ        miss

	VPXOR    Y9, Y0, Y0
	VPAND    (R13)(CX*1), Y0, Y0
	VPSUBUSB Y10, Y0, Y1
	VPTEST   Y1, Y1
	JNZ      miss

	// Sum the digits into groups of two, four and eight.
	VPMADDUBSW   Y11, Y0, Y0
	VPMADDWD     Y12, Y0, Y0
	VPACKUSDW    Y0, Y0, Y0
	VPMADDWD     Y13, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VMOVQ        X0, AX
	VMOVQ        X1, BX

	// Of the first sixteen digits, all but three must be zero.
	ROLQ   $32, AX
	CMPQ   AX, $1000
	JAE    miss
	MOVQ   $10000000000000000, DX
	IMULQ  DX, AX
	MOVL   BX, CX
	SHRQ   $32, BX
	IMUL3Q $100000000, CX, CX
	ADDQ   BX, AX
	ADDQ   CX, AX
	MOVQ   AX, plainNumber_digits(DI)

next:
	ADDQ $plainNumber__size, DI
	INCQ R12
	CMPQ R12, R9
	JB   loop

done:
	VZEROUPPER
	MOVQ R11, ret+104(FP)
	RET

miss:
	MOVL R12, (R10)(R11*4)
	INCQ R11
	JMP  next
