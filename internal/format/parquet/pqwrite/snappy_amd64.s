//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The frame of findLaneMatches holds, for each lane, where its search ends and
// where its next match goes.
#define END(lane) (lane*8)(SP)
#define NEXT(lane) (64+lane*8)(SP)
#define RECENT(lane) (laneSpace_recent+lane*const_laneTableBytes)(DI)(AX*2)
#define MATCHES(lane) (laneSpace_matches+lane*const_laneMatches*match__size)(DI)

// STEP looks for a match at a lane's position, P, and moves past the match or
// one byte. It always stores a match, and keeps it by advancing NEXT only if it
// is long enough. DI holds the laneSpace, SI the hash multiplier and DX 1.
#define STEP(lane, P, skip) \
	CMPQ      P, END(lane) \
	JAE       skip \
	MOVQ      (P), AX \
	IMULQ     SI, AX \
	SHRQ      $(64-const_laneHashBits), AX \
	MOVL      P, CX \
	SUBW      RECENT(lane), CX \
	MOVW      P, RECENT(lane) \
	MOVWLZX   CX, CX \
	MOVQ      P, BX \
	SUBQ      CX, BX \
	VMOVDQU   (P), Y0 \
	VPCMPEQB  (BX), Y0, Y0 \
	VPMOVMSKB Y0, AX \
	NOTL      AX \
	TZCNTL    AX, AX \
	MOVQ      NEXT(lane), BX \
	MOVW      P, match_at(BX) \
	MOVW      CX, match_distance(BX) \
	MOVW      AX, match_length(BX) \
	LEAQ      match__size(BX), CX \
	CMPL      AX, $const_minMatch \
	CMOVQCC   CX, BX \
	CMOVLCS   DX, AX \
	MOVQ      BX, NEXT(lane) \
	ADDQ      AX, P \
skip:

#define ENTER(lane, P) \
	MOVQ (laneSpace_start+lane*8)(DI), P \
	LEAQ -const_lookAhead(P)(DX*1), AX \
	MOVQ AX, END(lane) \
	ADDQ $(const_lookBack+1), P \
	LEAQ MATCHES(lane), AX \
	MOVQ AX, NEXT(lane)

// LEAVE goes round again if the lane is not done, and else records its matches.
#define LEAVE(lane, P) \
	CMPQ P, END(lane) \
	JB   loop \
	LEAQ MATCHES(lane), AX \
	MOVQ NEXT(lane), BX \
	SUBQ AX, BX \
	MOVQ BX, (laneSpace_matchBytes+lane*8)(DI)

// func findLaneMatches(space *laneSpace, size int, multiplier uint64)
TEXT ·findLaneMatches(SB), NOSPLIT, $128-24
	MOVQ space+0(FP), DI
	MOVQ size+8(FP), DX
	MOVQ multiplier+16(FP), SI
	ENTER(0, R8)
	ENTER(1, R9)
	ENTER(2, R10)
	ENTER(3, R11)
	ENTER(4, R12)
	ENTER(5, R13)
	ENTER(6, R14)
	ENTER(7, R15)
	MOVL $1, DX

loop:
	STEP(0, R8, done0)
	STEP(1, R9, done1)
	STEP(2, R10, done2)
	STEP(3, R11, done3)
	STEP(4, R12, done4)
	STEP(5, R13, done5)
	STEP(6, R14, done6)
	STEP(7, R15, done7)
	LEAVE(0, R8)
	LEAVE(1, R9)
	LEAVE(2, R10)
	LEAVE(3, R11)
	LEAVE(4, R12)
	LEAVE(5, R13)
	LEAVE(6, R14)
	LEAVE(7, R15)
	VZEROUPPER
	RET

// func emitMatchesAVX2(dst, src *byte, matches []match, origin uint16) (written, consumed int)
TEXT ·emitMatchesAVX2(SB), NOSPLIT, $0-64
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ matches_base+16(FP), R8
	MOVQ matches_len+24(FP), R9
	TESTQ R9, R9
	JZ   done

next:
	// The match is at R11, AX bytes after the previous one, which ends at SI.
	MOVWLZX match_at(R8), R11
	SUBW    origin+40(FP), R11
	ADDQ    src+8(FP), R11
	MOVWLZX match_distance(R8), R12
	MOVWLZX match_length(R8), DX
	LEAQ    (R11)(DX*1), R13
	MOVQ    R11, AX
	SUBQ    SI, AX

	// It grows backwards by BX bytes.
	MOVQ    -8(R11), BX
	SUBQ    R12, R11
	XORQ    -8(R11), BX
	LZCNTQ  BX, BX
	SHRL    $3, BX
	CMPL    BX, AX
	CMOVLHI AX, BX
	SUBL    BX, AX
	ADDL    BX, DX

	// The rest of the gap is a literal. An empty one is overwritten.
	LEAL    -4(AX*4), BX
	CMPL    AX, $32
	JA      long
	MOVB    BX, (DI)
	VMOVDQU (SI), Y0
	VMOVDQU Y0, 1(DI)
	CMPL    AX, $1
	SBBQ    $-1, DI

copy:
	ADDQ AX, DI
	MOVQ R13, SI
	MOVL R12, CX

	// AX is the copy in its form of three bytes, (length-1)<<2 | 2 | distance<<8.
	MOVL CX, AX
	SHLL $8, AX
	LEAL -2(AX)(DX*4), AX

	// BX is its form of two, (length-4)<<2 | 1 | distance>>8<<5 | distance<<8.
	MOVL CX, BX
	SHRL $8, BX
	SHLL $5, BX
	LEAL -13(AX)(BX*1), BX

	// That one serves if length < 12 and distance < 2048.
	SUBL    $12, DX
	SUBL    $2048, CX
	ANDL    DX, CX
	CMOVLMI BX, AX
	MOVL    AX, (DI)
	SARL    $31, CX
	ADDL    $3, CX
	ADDQ    CX, DI
	ADDQ    $match__size, R8
	DECQ    R9
	JNZ     next

done:
	SUBQ dst+0(FP), DI
	SUBQ src+8(FP), SI
	MOVQ DI, written+48(FP)
	MOVQ SI, consumed+56(FP)
	VZEROUPPER
	RET

long:
	// The tag 61<<2 is followed by the length less one in two bytes.
	SHLL $6, BX
	ORL  $(61<<2), BX
	MOVL BX, (DI)
	ADDQ $3, DI
	XORL CX, CX

more:
	VMOVDQU (SI)(CX*1), Y0
	VMOVDQU Y0, (DI)(CX*1)
	ADDL    $32, CX
	CMPL    CX, AX
	JB      more
	JMP     copy
