import { getByteLength, getElementAddress, loadFloat64, storeFloat64 } from "../core/memory";
import { addScaled } from "../core/vector";

/** Dempster's sweep of a symmetric A on `pivot` if `direction` is 1; its inverse if −1. Scratch: size. */
export function sweepPivot(a: usize, size: i32, pivot: i32, direction: f64, scratch: usize): void {
  memory.copy(scratch, getElementAddress(a, pivot * size), getByteLength(size));
  const inverse = 1 / loadFloat64(scratch, pivot);
  for (let i = 0; i < size; i++) {
    addScaled(getElementAddress(a, i * size), scratch, size, -inverse * loadFloat64(scratch, i));
  }
  for (let j = 0; j < size; j++) {
    const value = direction * loadFloat64(scratch, j) * inverse;
    storeFloat64(a, pivot * size + j, value);
    storeFloat64(a, j * size + pivot, value);
  }
  storeFloat64(a, pivot * size + pivot, -inverse);
}
