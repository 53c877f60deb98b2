; A pexe with one of everything that version 1 allows. everything.pexe is its frozen bitcode.
target datalayout = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm32-pnacl1-unknown"

@text = internal constant [3 x i8] c"ok\0A"
@zeros = internal global [64 x i8] zeroinitializer, align 16
@table = internal global <{ ptr, [4 x i8], ptr }> <{ ptr @numbers, [4 x i8] c"abcd", ptr getelementptr (i8, ptr @text, i32 1) }>, align 4

declare i32 @__pnacl_write(i32, ptr, i32)
declare i32 @__pnacl_exit(i32)
declare ptr @__pnacl_thread_pointer()
declare void @__pnacl_trap(i32)
declare i32 @pnacl.feature.simd()

define internal double @numbers(i32 %x, <4 x float> %v) noinline cold {
  %wide = sext i32 %x to i200
  %square = mul i200 %wide, %wide
  %top = lshr i200 %square, 170
  %narrow = trunc i200 %top to i64
  %quotient = sdiv i64 %narrow, 7
  %zeros = call i64 @llvm.ctlz.i64(i64 %quotient, i1 false)
  %pair = call { i64, i1 } @llvm.umul.with.overflow.i64(i64 %zeros, i64 3)
  %overflow = extractvalue { i64, i1 } %pair, 1
  %roots = call <4 x float> @llvm.sqrt.v4f32(<4 x float> %v)
  %mixed = shufflevector <4 x float> %roots, <4 x float> <float 1.0, float 2.0, float 3.0, float 4.0>, <2 x i32> <i32 0, i32 7>
  %lane = extractelement <2 x float> %mixed, i32 %x
  %long = fpext float %lane to double
  %result = select i1 %overflow, double 0.0, double %long
  ret double %result
}

define void @__pnacl_thread_main(ptr %argument) {
  %stack = call ptr @llvm.stacksave.p0()
  %size = load volatile i32, ptr %argument, align 1
  %dynamic = alloca i8, i32 %size, align 16
  %own = call ptr @__pnacl_thread_pointer()
  %element = getelementptr inbounds nuw [12 x i8], ptr %own, i32 %size
  %old = atomicrmw umax ptr %element, i32 1 acq_rel, align 4
  %swap = cmpxchg ptr %dynamic, ptr null, ptr @zeros seq_cst acquire, align 4
  fence seq_cst
  call void @llvm.stackrestore.p0(ptr %stack)
  ret void
}

define void @_start() !dbg !4 {
entry:
  %local = alloca i8, i32 8, align 8
    #dbg_declare(ptr %local, !5, !DIExpression(), !6)
  %simd = call i32 @pnacl.feature.simd(), !dbg !6
  switch i32 %simd, label %never [ i32 0, label %print  i32 1, label %print ], !prof !{!"branch_weights", i32 1, i32 9, i32 9}
print:
  %length = phi i32 [ 3, %entry ], [ 3, %entry ]
  %function = load ptr, ptr @table, align 4
  %ignored = call double %function(i32 1, <4 x float> zeroinitializer), !dbg !6
  %written = call i32 @__pnacl_write(i32 1, ptr @text, i32 %length), !dbg !6
  %gone = call i32 @__pnacl_exit(i32 0), !dbg !6
  br label %never
never:
  call void @__pnacl_trap(i32 2), !dbg !6
  unreachable
}

!pnacl.abi = !{!0}
!llvm.module.flags = !{!1}
!llvm.dbg.cu = !{!2}
!0 = !{i32 1}
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, emissionKind: FullDebug)
!3 = !DIFile(filename: "everything.c", directory: "")
!4 = distinct !DISubprogram(name: "_start", file: !3, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !2)
!5 = !DILocalVariable(name: "local", scope: !4, type: !DIBasicType(name: "double", size: 64, encoding: DW_ATE_float))
!6 = !DILocation(line: 2, scope: !4)
