; Every construct that is imported. LLVM reads this dialect too, and must see the same module.
%node = type { i32, %node* }
%packed = type <{ i8, i64 }>

$group = comdat any

@list = internal global %node { i32 -1, %node* @list }, align 8
@text = private unnamed_addr constant [3 x i8] c"hi\00"
@numbers = weak global { float, double, i128, <2 x i16> } { float 1.5, double 0xFFF8000000000000, i128 -2, <2 x i16> <i16 1, i16 undef> }
@zeros = linkonce_odr global { double, double } { double -0.0, double 0x7FF0000000000000 }, comdat($group)
@local = thread_local global %packed zeroinitializer, section "own"
@shared = common global i32 0
@maybe = extern_weak global i32
@second = global i8* getelementptr ([3 x i8], [3 x i8]* @text, i32 0, i32 1)
@distance = global i32 sub (i32 ptrtoint (i32* @shared to i32), i32 ptrtoint (%node* @list to i32))
@label = global i8* blockaddress(@control, %2)

@other = alias i32, i32* @shared

declare i32 @printf(i8*, ...)
declare i32 @personality(...)
declare fastcc signext i8 @by_value(%node* byval(%node) align 4, i16 zeroext) noinline

define i64 @integers(i32 %0, i32 %1) {
  %3 = add nsw i32 %0, %1
  %4 = sub nuw i32 %3, %1
  %5 = mul nuw nsw i32 %4, %1
  %6 = udiv i32 %5, %1
  %7 = sdiv i32 %6, %1
  %8 = urem i32 %7, %1
  %9 = srem i32 %8, %1
  %10 = shl i32 %9, %1
  %11 = lshr i32 %10, %1
  %12 = ashr i32 %11, %1
  %13 = and i32 %12, %1
  %14 = or i32 %13, %1
  %15 = xor i32 %14, %1
  %16 = icmp sle i32 %15, 3
  %17 = icmp ugt i32 %15, 3
  %18 = select i1 %16, i32 %0, i32 %1
  %19 = trunc i32 %18 to i8
  %20 = zext i8 %19 to i16
  %21 = sext i16 %20 to i64
  ret i64 %21
}

define <2 x float> @floats(double %0, <2 x float> %1) {
  %3 = fadd double %0, 1.0
  %4 = fsub double %3, %0
  %5 = fmul double %4, %0
  %6 = fdiv double %5, %0
  %7 = frem double %6, %0
  %8 = fneg double %7
  %9 = fcmp une double %8, %0
  %10 = fcmp ole double %8, %0
  %11 = fptrunc double %8 to float
  %12 = fpext float %11 to double
  %13 = fptoui double %12 to i32
  %14 = fptosi double %12 to i32
  %15 = uitofp i32 %13 to float
  %16 = sitofp i32 %14 to float
  %17 = bitcast float %16 to i32
  %18 = extractelement <2 x float> %1, i32 %17
  %19 = insertelement <2 x float> %1, float %18, i32 0
  %20 = shufflevector <2 x float> %19, <2 x float> %1, <2 x i32> <i32 3, i32 0>
  ret <2 x float> %20
}

define i32 @memory(i32 %0, i8* %1) {
  %3 = alloca %node, align 16
  %4 = alloca i32, i32 %0
  %5 = getelementptr inbounds %node, %node* %3, i32 0, i32 0
  store volatile i32 %0, i32* %5, align 1
  store atomic i32 1, i32* %4 release, align 4
  %6 = load atomic i32, i32* %4 acquire, align 4
  %7 = atomicrmw umax i32* %4, i32 %6 acq_rel
  %8 = atomicrmw xchg i32* %4, i32 %6 monotonic
  %9 = cmpxchg weak i32* %4, i32 %7, i32 %8 seq_cst acquire
  %10 = insertvalue { i32, i1 } %9, i32 5, 0
  %11 = extractvalue { i32, i1 } %10, 0
  fence syncscope("singlethread") seq_cst
  %12 = ptrtoint i32* %4 to i32
  %13 = inttoptr i32 %12 to i32*
  %14 = load i32, i32* %13
  %15 = va_arg i8* %1, i32
  %16 = call fastcc signext i8 @by_value(%node* byval(%node) align 4 %3, i16 zeroext 1)
  %17 = call i32 (i8*, ...) @printf(i8* %1, i32 %11, double 2.0)
  ret i32 %17
}

define void @control(i8* %0) personality i32 (...)* @personality {
  br label %2
2:
  %3 = phi i32 [0, %1], [%4, %5], [7, %2]
  %4 = add i32 %3, 1
  switch i32 %4, label %5 [i32 1, label %2  i32 2, label %6]
5:
  br i1 true, label %2, label %7
6:
  indirectbr i8* %0, [label %7]
7:
  invoke void @control(i8* null) to label %8 unwind label %9
8:
  unreachable
9:
  %10 = landingpad { i8*, i32 } cleanup catch i8* null
  resume { i8*, i32 } %10
}
