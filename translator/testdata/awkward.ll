; Operations for which llc makes native addresses of its own. _start exits with the number of the first that gives a wrong
; result, or with 100. Its inputs are read from memory, so that nothing is folded.

@zero = internal global [4 x i8] zeroinitializer
@cell = internal global [16 x i8] c"\09\00\00\00\00\00\00\00\00\00\00\00\00\00\10\40"

declare i32 @__pnacl_exit(i32)
declare i32 @llvm.cttz.i32(i32, i1)
declare i64 @llvm.cttz.i64(i64, i1)

define internal void @expect(i32 %truth, i32 %number) noinline {
  %right = icmp ne i32 %truth, 0
  br i1 %right, label %fine, label %wrong
fine:
  ret void
wrong:
  %never = call i32 @__pnacl_exit(i32 %number)
  unreachable
}

; A choice between two arguments on the stack, or between one and the program's memory.
define internal i32 @two_on_stack(i32 %c, i32 %1, i32 %2, i32 %3, i32 %4, i32 %5, i32 %6, i32 %7, i32 %8, i32 %9, i32 %10, i32 %11, i32 %12, i32 %13, i32 %a, i32 %b) noinline {
  %is = icmp eq i32 %c, 0
  %r = select i1 %is, i32 %a, i32 %b
  ret i32 %r
}

define internal i32 @one_on_stack(i32 %c, ptr %p, i32 %2, i32 %3, i32 %4, i32 %5, i32 %6, i32 %7, i32 %8, i32 %9, i32 %10, i32 %11, i32 %12, i32 %13, i32 %14, i32 %a) noinline {
  %is = icmp eq i32 %c, 0
  %b = load i32, ptr %p
  %r = select i1 %is, i32 %a, i32 %b
  ret i32 %r
}

; A choice between constants, or between one and the program's memory.
define internal double @constants(i32 %c) noinline {
  %is = icmp eq i32 %c, 0
  %r = select i1 %is, double 1.7, double 2.9
  ret double %r
}

define internal double @constant_or_memory(i32 %c, ptr %p) noinline {
  %is = icmp eq i32 %c, 0
  %x = load double, ptr %p
  %r = select i1 %is, double 1.7, double %x
  ret double %r
}

define internal <4 x i32> @vectors(i32 %c) noinline {
  %is = icmp eq i32 %c, 0
  %r = select i1 %is, <4 x i32> <i32 11, i32 22, i32 33, i32 44>, <4 x i32> <i32 55, i32 66, i32 77, i32 88>
  ret <4 x i32> %r
}

define internal i64 @large_integers(i32 %c) noinline {
  %is = icmp eq i32 %c, 0
  %r = select i1 %is, i64 1311768467294899695, i64 -3819410105021120785
  ret i64 %r
}

; Two blocks that end alike, one with a table of llc's and one with the program's.
define internal double @tails(i32 %c, i32 %d, ptr %p) noinline {
  %is = icmp eq i32 %c, 0
  br i1 %is, label %constant, label %memory
constant:
  %low = icmp eq i32 %d, 0
  %x = select i1 %low, double 3.3, double 5.5
  ret double %x
memory:
  %at = getelementptr [8 x i8], ptr %p, i32 %d
  %y = load double, ptr %at
  ret double %y
}

; A switch on a value that the loop does not change, and tables for counting zeros, with calls in between.
define internal i32 @invariant(i32 %on, i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %join ]
  %sum = phi i32 [ 0, %entry ], [ %more, %join ]
  switch i32 %on, label %join [ i32 0, label %a i32 1, label %b i32 2, label %c i32 3, label %d i32 4, label %e ]
a:
  %va = call i32 @llvm.cttz.i32(i32 %i, i1 false)
  br label %join
b:
  %wide = zext i32 %i to i64
  %shifted = shl i64 %wide, 33
  %count = call i64 @llvm.cttz.i64(i64 %shifted, i1 false)
  %vb = trunc i64 %count to i32
  br label %join
c:
  call void @expect(i32 1, i32 0)
  br label %join
d:
  %vd = mul i32 %i, %i
  br label %join
e:
  %ve = xor i32 %i, %sum
  br label %join
join:
  %v = phi i32 [ 0, %loop ], [ %va, %a ], [ %vb, %b ], [ 7, %c ], [ %vd, %d ], [ %ve, %e ]
  %more = add i32 %sum, %v
  %next = add i32 %i, 1
  %again = icmp ule i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}

; Values that fit no register, through a table of functions.
define internal i1024 @shift_left(i1024 %x, i1024 %n, <5 x i16> %v) noinline {
  %r = shl i1024 %x, %n
  ret i1024 %r
}

define internal i1024 @add_lane(i1024 %x, i1024 %n, <5 x i16> %v) noinline {
  %lane = extractelement <5 x i16> %v, i1024 %n
  %wide = zext i16 %lane to i1024
  %r = add i1024 %x, %wide
  ret i1024 %r
}

define internal i32 @set_bit(ptr %p, i32 %n) noinline {
  %bit = shl i32 1, %n
  %old = atomicrmw or ptr %p, i32 %bit seq_cst, align 4
  %was = and i32 %old, %bit
  ret i32 %was
}

; x86-32 makes a fence of this, by a locked access at the stack pointer.
define internal void @changes_nothing(ptr %p) noinline {
  %old = atomicrmw or ptr %p, i8 0 seq_cst, align 1
  ret void
}

define internal void @unused_conversion(i64 %n) noinline {
  %unused = uitofp i64 %n to float
  ret void
}

; At -O0, llc keeps a block that it has found cannot be reached.
declare i32 @__pnacl_unwinding()

define internal void @dead_block(i32 %x) noinline {
  %never = icmp ne i32 %x, %x
  br i1 %never, label %dead, label %done
dead:
  %word = call i32 @__pnacl_unwinding()
  call void @expect(i32 %word, i32 99)
  br label %done
done:
  ret void
}

; The first exchange succeeds and the second fails, so their flags differ.
define internal i64 @two_exchanges(ptr %p, i64 %n, i32 %zero) noinline {
  %expected = trunc i32 %zero to i8
  %first = cmpxchg ptr %p, i8 %expected, i8 1 seq_cst seq_cst, align 1
  %old = extractvalue { i8, i1 } %first, 0
  %done = extractvalue { i8, i1 } %first, 1
  %second = cmpxchg ptr %p, i8 %old, i8 0 seq_cst seq_cst, align 1
  %again = extractvalue { i8, i1 } %second, 1
  %one = zext i1 %done to i64
  %sum = add i64 %n, %one
  %times = mul i64 %sum, 31
  %none = zext i1 %again to i64
  %result = add i64 %times, %none
  fence acq_rel ; so that the fast selector leaves all of this to the other
  ret i64 %result
}

; llc may index the two constants with 0 and -8.
define internal double @by_sign(i32 %x, double %y) noinline {
  %negative = icmp slt i32 %x, 0
  %c = select i1 %negative, double 1.7, double 2.9
  %d = fmul double %y, 3.3
  %r = fadd double %c, %d
  ret double %r
}

define internal float @by_other_sign(i32 %x) noinline {
  %positive = icmp sgt i32 %x, -1
  %c = select i1 %positive, float 1.25, float 0x3FB99999A0000000
  ret float %c
}

define internal void @signs() noinline {
  %a = call double @by_sign(i32 -5, double 0.0)
  %b = call double @by_sign(i32 5, double 0.0)
  %c = call float @by_other_sign(i32 -5)
  %d = call float @by_other_sign(i32 5)
  %ra = fcmp oeq double %a, 1.7
  %rb = fcmp oeq double %b, 2.9
  %rc = fcmp oeq float %c, 0x3FB99999A0000000
  %rd = fcmp oeq float %d, 1.25
  %doubles = and i1 %ra, %rb
  %floats = and i1 %rc, %rd
  %all = and i1 %doubles, %floats
  %right = zext i1 %all to i32
  call void @expect(i32 %right, i32 98)
  ret void
}

define void @_start() {
  call void @signs()
  call void @dead_block(i32 0)
  %none = load volatile i32, ptr @zero
  %one = add i32 %none, 1
  %double = getelementptr i8, ptr @cell, i32 8

  %r1 = call i32 @two_on_stack(i32 %one, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 5, i32 6)
  %c1 = icmp eq i32 %r1, 6
  %w1 = zext i1 %c1 to i32
  call void @expect(i32 %w1, i32 1)
  %r2 = call i32 @one_on_stack(i32 %none, ptr @cell, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 5)
  %c2 = icmp eq i32 %r2, 5
  %w2 = zext i1 %c2 to i32
  call void @expect(i32 %w2, i32 2)
  %r3 = call double @constants(i32 %one)
  %c3 = fcmp oeq double %r3, 2.9
  %w3 = zext i1 %c3 to i32
  call void @expect(i32 %w3, i32 3)
  %r4 = call double @constant_or_memory(i32 %none, ptr %double)
  %c4 = fcmp oeq double %r4, 1.7
  %w4 = zext i1 %c4 to i32
  call void @expect(i32 %w4, i32 4)
  %r5 = call <4 x i32> @vectors(i32 %one)
  %l5 = extractelement <4 x i32> %r5, i32 %one
  %c5 = icmp eq i32 %l5, 66
  %w5 = zext i1 %c5 to i32
  call void @expect(i32 %w5, i32 5)
  %r6 = call i64 @large_integers(i32 %none)
  %c6 = icmp eq i64 %r6, 1311768467294899695
  %w6 = zext i1 %c6 to i32
  call void @expect(i32 %w6, i32 6)
  %r7 = call double @tails(i32 %none, i32 %one, ptr @cell)
  %c7 = fcmp oeq double %r7, 5.5
  %w7 = zext i1 %c7 to i32
  call void @expect(i32 %w7, i32 7)
  %r8 = call double @tails(i32 %one, i32 %one, ptr @cell)
  %c8 = fcmp oeq double %r8, 4.0
  %w8 = zext i1 %c8 to i32
  call void @expect(i32 %w8, i32 8)
  %r9 = call i32 @invariant(i32 %none, i32 8)
  %c9 = icmp eq i32 %r9, 7
  %w9 = zext i1 %c9 to i32
  call void @expect(i32 %w9, i32 9)
  %r10 = call i32 @invariant(i32 %one, i32 2)
  %c10 = icmp eq i32 %r10, 67
  %w10 = zext i1 %c10 to i32
  call void @expect(i32 %w10, i32 10)

  %is = icmp eq i32 %none, 0
  %first = select i1 %is, ptr @shift_left, ptr @add_lane
  %second = select i1 %is, ptr @add_lane, ptr @shift_left
  %r11 = call i1024 %first(i1024 5, i1024 1000, <5 x i16> zeroinitializer)
  %r12 = call i1024 %second(i1024 %r11, i1024 8, <5 x i16> <i16 1, i16 2, i16 3, i16 4, i16 5>)
  %high = lshr i1024 %r12, 1000
  %c11 = icmp eq i1024 %high, 5
  %w11 = zext i1 %c11 to i32
  call void @expect(i32 %w11, i32 11)
  %low = trunc i1024 %r12 to i32
  %c12 = icmp eq i32 %low, 4
  %w12 = zext i1 %c12 to i32
  call void @expect(i32 %w12, i32 12)
  %three = add i32 %none, 3
  %r13 = call i32 @set_bit(ptr @cell, i32 %three)
  %c13 = icmp eq i32 %r13, 8
  %w13 = zext i1 %c13 to i32
  call void @expect(i32 %w13, i32 13)
  %r14 = call i64 @two_exchanges(ptr @zero, i64 5, i32 %none)
  %c14 = icmp eq i64 %r14, 186
  %w14 = zext i1 %c14 to i32
  call void @expect(i32 %w14, i32 14)
  call void @changes_nothing(ptr @cell)
  call void @unused_conversion(i64 1)
  call void @expect(i32 0, i32 100)
  unreachable
}

!pnacl.abi = !{!0}
!0 = !{i32 2}
