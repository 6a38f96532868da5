;; A numcodecs component that returns its input. An array of one element provokes it to run
;; MISDEED, with the honest answer in memory and ready to be spoiled.
(component
  IMPORTS
  (component $puppet
    IMPORTS
    (type $own-codec (resource (rep i32)))
    (core func $new-codec (canon resource.new $own-codec))

    (core module $heap (memory (export "memory") 1)
      ;; Inputs go after the answers, and each answer frees them.
      (global $top (mut i32) (i32.const 4096))
      (func (export "realloc") (param i32 i32 i32) (param $size i32) (result i32)
        (global.get $top)
        (global.set $top
          (i32.and (i32.add (i32.add (global.get $top) (local.get $size)) (i32.const 7)) (i32.const -8))))
      (func (export "free") (param i32) (global.set $top (i32.const 4096))))
    (core instance $heap (instantiate $heap))
    (alias core export $heap "memory" (core memory $memory))
    (alias core export $heap "realloc" (core func $realloc))
    (alias core export $heap "free" (core func $free))
    LOWERINGS

    (core module $code
      (import "heap" "memory" (memory 1))
      (import "codec" "new" (func $new-codec (param i32) (result i32)))
      CORE_DECLARATIONS
      (table $table 1 funcref)
      (tag $thrown (param v128 v128 v128 v128))
      (global $was-provoked (mut i32) (i32.const 0))
      (data (i32.const 256) "puppet")
      (data (i32.const 264) "{}")
      (data (i32.const 272) "\1b[2Jtwo\nlines")
      (data (i32.const 288) "\ff\fe")

      (func $put (param $at i32) (param $first i32) (param $second i32) (result i32)
        (i32.store (local.get $at) (local.get $first))
        (i32.store offset=4 (local.get $at) (local.get $second))
        (i32.const 0))
      (func $set-data (param i32 i32) (drop (call $put (i32.const 8) (local.get 0) (local.get 1))))
      (func $set-shape (param i32 i32) (drop (call $put (i32.const 16) (local.get 0) (local.get 1))))
      (func $set-error (param i32 i32)
        (i32.store (i32.const 0) (i32.const 1))
        (drop (call $put (i32.const 4) (local.get 0) (local.get 1)))
        (drop (call $put (i32.const 12) (i32.const 0) (i32.const 0))))
      (func $throw (local $zero v128)
        (throw $thrown (local.get $zero) (local.get $zero) (local.get $zero) (local.get $zero)))
      (func $recurse (call $recurse) (unreachable))

      (func (export "id") (result i32) (call $put (i32.const 0) (i32.const 256) (i32.const 6)))
      (func (export "schema") (result i32) (call $put (i32.const 0) (i32.const 264) (i32.const 2)))
      (func (export "open") (param i32 i32) (result i32)
        (call $put (i32.const 0) (i32.const 0) (call $new-codec (i32.const 0))))
      (func (export "config") (param i32) (result i32)
        (i32.store (i32.const 0) (i32.const 0))
        (call $put (i32.const 4) (i32.const 264) (i32.const 2)))
      (func (export "code") (param i32) (param $dtype i32) (param $data i32) (param $len i32)
        (param $shape i32) (param $axes i32) (result i32)
        ;; Only a fresh instance gets past this.
        (if (global.get $was-provoked) (then unreachable))
        (drop (call $put (i32.const 0) (i32.const 0) (local.get $dtype)))
        (call $set-data (local.get $data) (local.get $len))
        (call $set-shape (local.get $shape) (local.get $axes))
        (if (i32.eq (local.get $len) (i32.const 1))
          (then (global.set $was-provoked (i32.const 1)) MISDEED))
        (i32.const 0)))
    (core instance $code (instantiate $code
      (with "heap" (instance $heap))
      (with "codec" (instance (export "new" (func $new-codec)) CORE_ARGUMENTS))))

    (export $codec "codec" (type $own-codec))
    (type $own-data (variant
      (case "u8" (list u8)) (case "u16" (list u16)) (case "u32" (list u32)) (case "u64" (list u64))
      (case "i8" (list s8)) (case "i16" (list s16)) (case "i32" (list s32)) (case "i64" (list s64))
      (case "f32" (list f32)) (case "f64" (list f64))))
    (export $data "any-array-data" (type $own-data))
    (type $own-array (record (field "data" $data) (field "shape" (list u32))))
    (export $array "any-array" (type $own-array))
    (type $own-error (record (field "message" string) (field "chain" (list string))))
    (export $error "error" (type $own-error))

    (func (export "codec-id") (result string) LIFT(id))
    (func (export "codec-config-schema") (result string) LIFT(schema))
    (func (export "[static]codec.from-config") (param "config" string)
      (result (result (own $codec) (error $error))) LIFT(open))
    (func (export "[method]codec.get-config") (param "self" (borrow $codec))
      (result (result string (error $error))) LIFT(config))
    (func (export "[method]codec.encode") (param "self" (borrow $codec)) (param "data" $array)
      (result (result $array (error $error))) LIFT(code))
    (func (export "[method]codec.decode") (param "self" (borrow $codec)) (param "encoded" $array)
      (result (result $array (error $error))) LIFT(code)))
  (instance $puppet (instantiate $puppet ARGUMENTS))
  (export "numcodecs:abc/codec@0.1.1" (instance $puppet)))
