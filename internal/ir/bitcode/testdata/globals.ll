; Every kind of type, constant, global and attribute.
source_filename = "dir with spaces/é.c"
target datalayout = "e-m:e-p:32:32-i64:64-i128:128-n32:64-S128"
target triple = "wasm32-pnacl1-unknown"

module asm "first line"
module asm "second line"

%pair = type { i32, ptr }
%packed = type <{ i8, i64 }>
%"name with spaces" = type {}
%hidden = type opaque

$group = comdat any
$unnamed_group = comdat nodeduplicate

@numbers = global { i1, i8, i16, i32, i64, i64, i7 } { i1 true, i8 -128, i16 -1, i32 2147483647, i64 -9223372036854775808, i64 9223372036854775807, i7 -64 }
@wide = global { i128, i128, i128, i65, i200 } { i128 0, i128 -1, i128 9223372036854775808, i65 -18446744073709551616, i200 12345678901234567890123456789012345678901234567890 }
@floats = global { half, float, double, double, double, fp128, fp128 } { half 0xH3C00, float 0x7FF4000020000000, double -0.0, double 0.0, double 0x7FF0000000000001, fp128 0xL00000000000000014000800000000000, fp128 0xL00000000000000000000000000000000 }
@text = private unnamed_addr constant [6 x i8] c"hello\00", align 1
@binary = internal local_unnamed_addr constant [4 x i8] c"\FF\00\80\01"
@shorts = weak global [3 x i16] [i16 -1, i16 0, i16 1], section "a section"
@longs = weak_odr hidden global [2 x i64] [i64 -1, i64 5], align 4294967296
@doubles = linkonce protected global [2 x double] [double 1.5, double -2.5]
@group = linkonce_odr global <4 x i8> <i8 1, i8 2, i8 3, i8 4>, comdat
@member = global <2 x i1> <i1 true, i1 false>, comdat($group)
@other = global <4 x float> splat (float 1.0), comdat($unnamed_group)
@tentative = common global [1000000000 x i8] zeroinitializer
@llvm.used = appending global [1 x ptr] [ptr @text], section "llvm.metadata"
@maybe = extern_weak global %hidden
@elsewhere = available_externally constant %packed <{ i8 undef, i64 poison }>
@empty = externally_initialized global %"name with spaces" zeroinitializer
@local_exec = dso_local thread_local(localexec) global i32 1
@dynamic = external thread_local global i32
@self = global %pair { i32 ptrtoint (ptr @self to i32), ptr getelementptr inbounds nuw (%pair, ptr @self, i32 0, i32 1) }
@difference = global i32 sub nsw (i32 ptrtoint (ptr @self to i32), i32 ptrtoint (ptr @text to i32))
@ranged = global ptr getelementptr inbounds inrange(-4, 8) (i8, ptr @longs, i32 4)
@address = global ptr inttoptr (i32 4096 to ptr), !note !0 #0
@far = global ptr addrspace(3) addrspacecast (ptr @text to ptr addrspace(3))
@0 = private global i8 0
@long = constant [40 x ptr] [ptr @0, ptr null, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @0, ptr @alias]

@alias = weak hidden unnamed_addr alias i8, getelementptr (i8, ptr @text, i32 1)
@second = internal alias void (), ptr @placed
@thread_alias = thread_local(localexec) alias i32, ptr @local_exec

declare !note !1 range(i32 -5, 10) i32 @attributes(ptr byref(%pair) align 4, ptr byval(%packed), i8 signext, ptr initializes((0, 4), (8, 12)) captures(none), i128 range(i128 1, 100000000000000000000), float nofpclass(nan), ...) memory(argmem: read) allocsize(2) "key"="välue" "flag"

define internal fastcc void @placed() unnamed_addr cold noinline section "pnacl_text" comdat($group) align 16 !note !2 {
  ret void
}

attributes #0 = { "bss-section"="zeros" }

!named = !{!0, !1, !2, !3}
!nothing = !{}

!0 = !{!"", !"text", null, i32 7, ptr @text, <2 x i32> <i32 1, i32 2>}
!1 = distinct !{!1, !2}
!2 = !{!3}
!3 = !{!2, !{}}
