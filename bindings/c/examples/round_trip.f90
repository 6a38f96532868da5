! Encodes a field within 0.01, decodes it, and measures the error.
program round_trip
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: linquant_float32 = 13

  type, bind(c) :: linquant_type
    integer(c_int) :: dtype, ndim
    integer(c_int64_t) :: shape(32) = 0
    integer(c_int32_t) :: width = 0, swap_unit = 0
  end type

  ! An optional argument that is left out is passed as NULL.
  interface
    integer(c_int) function linquant_max_encoded_size(sandbox, config, type, size) bind(c)
      import
      type(*), optional :: sandbox
      character(kind=c_char), intent(in) :: config(*)
      type(linquant_type), intent(in) :: type
      integer(c_size_t), intent(out) :: size
    end function

    integer(c_int) function linquant_encode(sandbox, config, type, data, data_size, strides, &
                                            stream, stream_capacity, stream_size) bind(c)
      import
      type(*), optional :: sandbox, strides(*)
      character(kind=c_char), intent(in) :: config(*)
      type(linquant_type), intent(in) :: type
      type(*) :: data(*), stream(*)
      integer(c_size_t), value :: data_size, stream_capacity
      integer(c_size_t), intent(out) :: stream_size
    end function

    integer(c_int) function linquant_decode(sandbox, config, type, stream, stream_size, &
                                            data, data_size, strides) bind(c)
      import
      type(*), optional :: sandbox, strides(*)
      character(kind=c_char), intent(in), optional :: config(*)
      type(linquant_type), intent(in) :: type
      type(*) :: stream(*), data(*)
      integer(c_size_t), value :: stream_size, data_size
    end function

    type(c_ptr) function linquant_last_error() bind(c)
      import
    end function

    integer(c_int) function puts(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

  character(*), parameter :: config = '{"abs_error": 0.01}'//c_null_char
  real(c_float), save :: field(360, 180), decoded(360, 180)
  integer(c_int8_t), allocatable :: stream(:)
  type(linquant_type) :: field_type
  integer(c_size_t) :: capacity, used
  integer :: x, y

  do concurrent(x=1:360, y=1:180)
    field(x, y) = 250 + real(x*y)/999
  end do

  ! Fortran's first axis is C's last, so the shape is reversed and nothing is copied.
  field_type = linquant_type(linquant_float32, 2)
  field_type%shape(1:2) = [180, 360]

  call check(linquant_max_encoded_size(config=config, type=field_type, size=capacity))
  allocate (stream(capacity))
  call check(linquant_encode(config=config, type=field_type, data=field, data_size=c_sizeof(field), &
                             stream=stream, stream_capacity=capacity, stream_size=used))
  call check(linquant_decode(type=field_type, stream=stream, stream_size=used, &
                             data=decoded, data_size=c_sizeof(decoded)))

  print '(i0, " bytes became ", i0, ", with an error of ", f6.4)', &
    c_sizeof(field), used, maxval(abs(decoded - field))
  if (any(abs(decoded - field) > 0.01)) error stop

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == 0) return
    if (puts(linquant_last_error()) < 0) print *, 'linquant failed with the code', status
    error stop
  end subroutine
end program
