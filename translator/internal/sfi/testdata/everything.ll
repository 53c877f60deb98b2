; A pexe with each kind of operation that the sandbox pass must make safe.
@table = internal constant <{ ptr, ptr, ptr }> <{ ptr @add, ptr @negate, ptr getelementptr (i8, ptr @counter, i32 1) }>, align 4
@counter = internal global [4 x i8] c"\01\02\00\00", align 4
@zeros = internal global [100000 x i8] zeroinitializer, align 16

declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
declare double @llvm.copysign.f64(double, double)
declare i32 @__pnacl_unwinding()
declare void @__pnacl_trap(i32)

define internal i32 @add(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  ret i32 %sum
}

define internal i32 @negate(i32 %a) {
  %result = sub i32 0, %a
  ret i32 %result
}

define internal i32 @memcpy(ptr %p, i32 %i, i1000 %wide) {
entry:
  %element = getelementptr inbounds [4 x i8], ptr %p, i32 %i
  %field = getelementptr inbounds i8, ptr %element, i32 8
  %a = load i32, ptr %field, align 4
  %before = getelementptr inbounds i8, ptr %p, i32 -4
  store i32 %a, ptr %before, align 4
  %far = getelementptr inbounds i8, ptr %p, i32 1000000
  store i32 %a, ptr %far, align 4
  %row = getelementptr inbounds [4096 x i8], ptr %p, i32 %i
  store ptr %p, ptr %row, align 4
  %byte = lshr i32 %a, 24
  %entry.of.table = getelementptr [4 x i8], ptr %p, i32 %byte
  store i32 %a, ptr %entry.of.table, align 4
  %half = lshr i32 %a, 4
  %past.guard = getelementptr [4 x i8], ptr %p, i32 %half
  store i32 %a, ptr %past.guard, align 4
  %shifted = shl i1000 %wide, %wide
  store i1000 %shifted, ptr @zeros, align 16
  br label %walk
walk:
  %at = phi ptr [ %p, %entry ], [ %next, %walk ]
  %next = load ptr, ptr %at, align 4
  %end = icmp eq ptr %next, null
  br i1 %end, label %done, label %walk
done:
  %old = atomicrmw add ptr %at, i32 1 seq_cst, align 4
  %pair = cmpxchg ptr %at, ptr %p, ptr null seq_cst seq_cst, align 4
  %seen = extractvalue { ptr, i1 } %pair, 0
  %b = load i32, ptr %seen, align 4
  ret i32 %b
}

define internal i32 @"arithmetic\0A.text"(i32 %a, i32 %b, double %x, <4 x i32> %v, ptr %out) {
entry:
  %shifted = shl i32 %a, %b
  %quotient = sdiv i32 %shifted, %b
  %rest = urem i32 %quotient, %a
  %lanes = udiv <4 x i32> %v, %v
  %lane = extractelement <4 x i32> %lanes, i32 %rest
  %square = fmul double %x, %x
  %signed = call double @llvm.copysign.f64(double %x, double %square)
  store double %signed, ptr %out, align 8
  %whole = fptosi double %square to i32
  switch i32 %whole, label %never [ i32 0, label %done
                                    i32 1, label %done ]
never:
  unreachable
done:
  %result = phi i32 [ %lane, %entry ], [ %lane, %entry ]
  ret i32 %result
}

define void @_start() {
  %local = alloca i8, i32 24, align 64
  %n = call i32 @__pnacl_unwinding()
  %saved = call ptr @llvm.stacksave.p0()
  %array = alloca i8, i32 %n, align 16
  %function = load ptr, ptr @table, align 4
  %sum = call i32 %function(i32 %n, i32 2)
  %a = call i32 @memcpy(ptr %array, i32 %sum, i1000 1)
  call void @llvm.stackrestore.p0(ptr %saved)
  %b = call i32 @"arithmetic\0A.text"(i32 %a, i32 %n, double 1.0, <4 x i32> zeroinitializer, ptr %local)
  store i32 %b, ptr %local, align 4
  call void @__pnacl_trap(i32 %b)
  ret void
}

!pnacl.abi = !{!0}
!0 = !{i32 1}
