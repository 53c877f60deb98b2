; What the translator writes.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@thread = external hidden thread_local(localexec) global { i32, i32 }, align 4
@table = hidden constant [1 x ptr] [ptr @step], section ".data.rel.ro", align 8

define hidden fastcc i32 @step(i32 %address) nounwind "target-cpu"="x86-64" section "pnacl_text" {
  %thread = call ptr @llvm.threadlocal.address.p0(ptr @thread)
  %limit = load i32, ptr %thread, align 4
  %opaque = call i32 asm "", "=r,0"(i32 %limit)
  %stack = call i64 @llvm.read_register.i64(metadata !{!"rsp"})
  %result = tail call fastcc i32 @step(i32 %opaque)
  ret i32 %result
}
