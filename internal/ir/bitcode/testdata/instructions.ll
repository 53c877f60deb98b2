; Every instruction, with its flags, and with operands that are defined later in the file.
@labels = constant [2 x ptr] [ptr blockaddress(@jump, %first), ptr blockaddress(@jump, %second)]

declare i32 @personality(...)
declare i32 @variadic(ptr, ...)
declare fastcc float @fast(float)

define i32 @integers(i32 %x, i64 %y, ptr %p) {
  %a = add nuw nsw i32 %x, 1
  %b = sub nsw i32 %a, -1
  %c = mul nuw i32 %b, %a
  %d = udiv exact i32 %c, 3
  %e = sdiv i32 %d, %x
  %f = urem i32 %e, %x
  %g = srem i32 %f, %x
  %h = shl nuw i32 %g, 1
  %i = lshr exact i32 %h, 1
  %j = ashr exact i32 %i, 1
  %k = and i32 %j, undef
  %l = or disjoint i32 %k, poison
  %m = xor i32 %l, ptrtoint (ptr @labels to i32)
  %1 = trunc nuw nsw i64 %y to i8
  %2 = zext nneg i8 %1 to i128
  %3 = sext i8 %1 to i32
  %4 = add i128 %2, 36893488147419103232
  %5 = ptrtoint ptr %p to i32
  %6 = inttoptr i32 %5 to ptr
  %7 = addrspacecast ptr %6 to ptr addrspace(1)
  %8 = icmp samesign ult i32 %m, %3
  %9 = icmp eq ptr %p, null
  %10 = select i1 %8, i32 %m, i32 0, !prof !0
  %11 = freeze i32 %10
  ret i32 %11
}

define float @floats(float %x, i32 %n) {
  %a = fadd fast float %x, 1.0
  %b = fsub nnan float %a, %x
  %c = fmul ninf nsz float %b, %x
  %d = fdiv arcp contract float %c, %x
  %e = frem afn reassoc float %d, %x
  %f = fneg nsz float %e
  %g = fpext nnan float %f to double
  %h = fptrunc ninf double %g to half
  %i = fptoui float %x to i32
  %j = fptosi float %x to i64
  %k = uitofp nneg i32 %n to float
  %l = sitofp i32 %n to float
  %m = bitcast float %l to i32
  %o = fcmp nnan uno float %k, %l
  %p = select nsz i1 %o, float %k, float -0.0
  %q = tail call nnan fastcc float @fast(float noundef %p) nounwind
  ret float %q
}

define { i32, [2 x i8] } @aggregates(<4 x i32> %v, ptr %p) {
  %a = extractelement <4 x i32> %v, i64 1
  %b = insertelement <4 x i32> %v, i32 %a, i32 %a
  %c = shufflevector <4 x i32> %b, <4 x i32> zeroinitializer, <2 x i32> <i32 5, i32 poison>
  %d = getelementptr nusw i32, ptr %p, <2 x i32> %c
  %e = icmp sgt <4 x i32> %v, splat (i32 3)
  %f = getelementptr inbounds nuw { i32, [2 x i8] }, ptr %p, i32 0, i32 1, i32 %a
  %g = insertvalue { i32, [2 x i8] } poison, i8 1, 1, 0
  %h = extractvalue { i32, [2 x i8] } %g, 1
  ret { i32, [2 x i8] } %g
}

define void @memory(ptr %p, i32 %n) {
  %a = alloca i32, align 4
  %b = alloca [3 x i8], i32 %n, align 4294967296
  %c = load volatile i32, ptr %p, align 1, !range !1, !noundef !{}
  store volatile i32 %c, ptr %a, align 2
  %d = load atomic i32, ptr %p syncscope("singlethread") acquire, align 4
  store atomic i32 %d, ptr %p seq_cst, align 4
  %e = atomicrmw volatile umax ptr %p, i32 1 acq_rel, align 8
  %f = atomicrmw fadd ptr %p, float 1.0 monotonic, align 4
  %g = cmpxchg weak volatile ptr %p, i32 %e, i32 0 release monotonic, align 4
  %h = cmpxchg ptr %p, ptr null, ptr %a syncscope("singlethread") seq_cst acquire, align 4
  fence syncscope("singlethread") release
  fence seq_cst
  %i = va_arg ptr %p, double
  ret void
}

define i32 @calls(ptr %f, ...) {
  %a = notail call i32 (ptr, ...) @variadic(ptr %f, double 1.0, i64 2)
  call void @llvm.assume(i1 true) [ "align"(ptr %f, i32 8), "nonnull"(ptr %f) ]
  call void %f() [ "own"(metadata !"text", i32 %a) ]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %b = call i32 asm sideeffect alignstack inteldialect "mov $0, $1", "=r,r,~{memory}"(i32 %a), !srcloc !{i64 5}
  %c = musttail call i32 (ptr, ...) %f(ptr null, ...)
  ret i32 %c
}

define i32 @forward(i32 %n) {
entry:
  br label %definition
use:
  %a = add i32 %x, %x
  store i32 %x, ptr %p, align 4
  %b = call i32 (ptr, ...) %p(ptr %p, i32 %x)
  %c = alloca i8, i32 %x, align 1
  switch i32 %x, label %done [ i32 1, label %definition  i32 -7, label %done ]
definition:
  %i = phi i32 [ 0, %entry ], [ %x, %use ]
  %f = phi nnan float [ 0.0, %entry ], [ %f, %use ]
  %x = add i32 %i, 1
  %p = inttoptr i32 %x to ptr
  %more = icmp slt i32 %x, %n
  br i1 %more, label %use, label %done, !llvm.loop !5
done:
  ret i32 %x
}

define ptr @before() {
  ret ptr blockaddress(@jump, %third)
}

define void @jump(ptr %to) {
  indirectbr ptr %to, [label %first, label %second, label %third, label %fourth]
first:
  ret void
second:
  unreachable
third:
  ret void
fourth:
  ret void
}

define ptr @after() {
  ret ptr blockaddress(@jump, %fourth)
}

define float @exceptions() personality ptr @personality {
  %a = invoke fastcc noundef float @fast(float 1.0) [ "deopt"() ] to label %fine unwind label %thrown
fine:
  ret float %a
thrown:
  %e = landingpad { ptr, i32 } cleanup catch ptr @labels catch ptr null filter [1 x ptr] [ptr @labels] filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %e
}

!0 = !{!"branch_weights", i32 1, i32 2}
!1 = !{i32 0, i32 5}
!2 = !{!3}
!3 = distinct !{!3, !4}
!4 = distinct !{!4}
!5 = distinct !{!5, !{!"llvm.loop.mustprogress"}}
