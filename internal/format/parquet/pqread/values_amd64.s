//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func highestAVX2(indexes *int32, n int) uint32
TEXT ·highestAVX2(SB), NOSPLIT, $0-20
	MOVQ  indexes+0(FP), SI
	MOVQ  n+8(FP), CX
	VPXOR Y0, Y0, Y0

next:
	VPMAXUD      (SI), Y0, Y0
	ADDQ         $32, SI
	SUBQ         $8, CX
	JGT          next
	VEXTRACTI128 $1, Y0, X1
	VPMAXUD      X1, X0, X0
	VPSHUFD      $0x4e, X0, X1
	VPMAXUD      X1, X0, X0
	VPSHUFD      $0xb1, X0, X1
	VPMAXUD      X1, X0, X0
	VMOVD        X0, AX
	MOVL         AX, ret+16(FP)
	VZEROUPPER
	RET

#define GATHER4(i) \
	MOVL (4*i)(SI), AX;  \
	MOVL (DX)(AX*4), AX; \
	MOVL AX, (4*i)(DI)

#define GATHER8(i) \
	MOVL (4*i)(SI), AX;  \
	MOVQ (DX)(AX*8), AX; \
	MOVQ AX, (8*i)(DI)

#define GATHER16(i) \
	MOVL    (4*i)(SI), AX;  \
	ADDQ    AX, AX;         \
	VMOVDQU (DX)(AX*8), X0; \
	VMOVDQU X0, (16*i)(DI)

#define EIGHT(GATHER, width) \
	GATHER(0); GATHER(1); GATHER(2); GATHER(3); \
	GATHER(4); GATHER(5); GATHER(6); GATHER(7); \
	ADDQ $32, SI;                               \
	ADDQ $(8*width), DI;                        \
	SUBQ $8, CX

// func gatherAVX2(dst, dict *byte, width int, indexes *int32, n int)
TEXT ·gatherAVX2(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ dict+8(FP), DX
	MOVQ indexes+24(FP), SI
	MOVQ n+32(FP), CX
	CMPQ width+16(FP), $8
	JEQ  eight
	JGT  sixteen

four:
	EIGHT(GATHER4, 4)
	JGT four
	RET

eight:
	EIGHT(GATHER8, 8)
	JGT eight
	RET

sixteen:
	EIGHT(GATHER16, 16)
	JGT sixteen
	RET

// SPREAD fills the 32 bytes before DI by the validity in AX, from the values before SI.
#define SPREAD(shift) \
	VPMOVSXBD (R8)(AX*8), Y0; \
	POPCNTL   AX, AX;         \
	SHLQ      $shift, AX;     \
	SUBQ      AX, SI;         \
	SUBQ      $32, DI;        \
	VPERMD    (SI), Y0, Y1;   \
	VPAND     Y1, Y3, Y2;     \
	VBLENDVPS Y0, Y2, Y1, Y1; \
	VMOVDQU   Y1, (DI)

// func spreadAVX2(slots unsafe.Pointer, width int, bitmap *byte, groups, present int, kept int32, sources *[256][8]int8)
TEXT ·spreadAVX2(SB), NOSPLIT, $0-56
	MOVQ         width+8(FP), BX
	MOVQ         bitmap+16(FP), DX
	MOVQ         groups+24(FP), CX
	MOVQ         present+32(FP), SI
	IMULQ        BX, SI
	ADDQ         slots+0(FP), SI
	LEAQ         (BX*8), DI
	IMULQ        CX, DI
	ADDQ         slots+0(FP), DI
	MOVL         kept+40(FP), AX
	VMOVD        AX, X3
	VPBROADCASTD X3, Y3
	MOVQ         sources+48(FP), R8
	CMPQ         BX, $8
	JEQ          eight

four:
	MOVBLZX -1(DX)(CX*1), AX
	SPREAD(2)
	DECQ    CX
	JNE     four
	VZEROUPPER
	RET

eight:
	MOVBLZX -1(DX)(CX*1), BX
	MOVL    BX, AX
	SHRL    $4, AX
	SPREAD(3)
	MOVL    BX, AX
	ANDL    $15, AX
	SPREAD(3)
	DECQ    CX
	JNE     eight
	VZEROUPPER
	RET

// OPEN_SINK takes the sink at AX. The text goes to DI at R8, up to R9, and its offsets to R10.
#define OPEN_SINK \
	MOVQ textSink_data(AX), DI; \
	MOVQ textSink_room(AX), R9; \
	MOVQ textSink_end(AX), R10; \
	MOVL (R10), R8

// COPY_64 moves the bytes at offset R14 of a value from one place to another.
#define COPY_64(from, to) \
	VMOVDQU (from)(R14*1), Y0;   \
	VMOVDQU 32(from)(R14*1), Y1; \
	VMOVDQU Y0, (to)(R14*1);     \
	VMOVDQU Y1, 32(to)(R14*1);   \
	ADDQ    $64, R14

// FIND_ENTRY leaves the entry's start in BX, and its end in the sink in AX.
#define FIND_ENTRY \
	MOVL (SI)(CX*4), AX;   \
	MOVL (R11)(AX*4), BX;  \
	MOVL 4(R11)(AX*4), AX; \
	SUBQ BX, AX;           \
	ADDQ R8, AX;           \
	CMPQ AX, R9;           \
	JGT  stop

#define END_ENTRY \
	INCQ CX;              \
	MOVL AX, (R10)(CX*4); \
	MOVQ AX, R8;          \
	CMPQ CX, DX

// func gatherTextAVX2(to *textSink, indexes *int32, n int, offsets *int32, data *byte, longest int) (done int)
TEXT ·gatherTextAVX2(SB), NOSPLIT, $0-56
	MOVQ to+0(FP), AX
	OPEN_SINK
	MOVQ indexes+8(FP), SI
	MOVQ n+16(FP), DX
	MOVQ offsets+24(FP), R11
	MOVQ data+32(FP), R12
	XORQ CX, CX
	CMPQ longest+40(FP), $32
	JGT  long
	CMPQ longest+40(FP), $16
	JGT  medium

	PCALIGN $64
short:
	FIND_ENTRY
	VMOVDQU (R12)(BX*1), X0
	VMOVDQU X0, (DI)(R8*1)
	END_ENTRY
	JLT     short
	JMP     stop

	PCALIGN $64
medium:
	FIND_ENTRY
	VMOVDQU (R12)(BX*1), Y0
	VMOVDQU Y0, (DI)(R8*1)
	END_ENTRY
	JLT     medium
	JMP     stop

long:
	FIND_ENTRY
	ADDQ R12, BX
	LEAQ (DI)(R8*1), R13
	XORQ R14, R14
	SUBQ AX, R8
	NEGQ R8

piece:
	COPY_64(BX, R13)
	CMPQ R14, R8
	JLT  piece
	END_ENTRY
	JLT  long

stop:
	MOVQ CX, done+48(FP)
	VZEROUPPER
	RET

// A value that is not kept is copied as an empty one and then overwritten, which needs no branch.
// func splitTextAVX2(to *textSink, keep *byte, n int, plain *byte, size int) (done, kept, used int)
TEXT ·splitTextAVX2(SB), NOSPLIT, $0-64
	MOVQ to+0(FP), AX
	OPEN_SINK
	ADDQ DI, R9
	ADDQ DI, R8
	MOVQ keep+8(FP), CX
	MOVQ n+16(FP), DX
	ADDQ CX, DX
	MOVQ plain+24(FP), SI
	ADDQ $4, SI           // the value, after its length
	MOVQ size+32(FP), R11
	ADDQ SI, R11

	PCALIGN $64
value:
	MOVL    -4(SI), AX
	LEAQ    4(SI), R12
	ADDQ    AX, R12
	CMPQ    R12, R11
	JA      stop
	MOVBLZX (CX), BX
	IMULQ   BX, AX
	LEAQ    (R8)(AX*1), R13
	CMPQ    R13, R9
	JGT     stop
	XORQ    R14, R14

piece:
	COPY_64(SI, R8)
	CMPQ R14, AX
	JLT  piece
	MOVQ R13, R8
	SUBQ DI, R13
	MOVL R13, 4(R10)
	LEAQ (R10)(BX*4), R10
	MOVQ R12, SI
	INCQ CX
	CMPQ CX, DX
	JB   value

stop:
	SUBQ keep+8(FP), CX
	MOVQ CX, done+40(FP)
	MOVQ to+0(FP), AX
	SUBQ textSink_end(AX), R10
	SHRQ $2, R10
	MOVQ R10, kept+48(FP)
	SUBQ plain+24(FP), SI
	SUBQ $4, SI
	MOVQ SI, used+56(FP)
	VZEROUPPER
	RET
