import type { Point } from "./gaussians.ts";

/** The position that a handle edits, and the center of its class, from which it is displaced away. */
export interface HandleAnchor {
  position: Point;
  center: Point;
}

/** The turns from the outward direction that are tried at each distance, in radians. */
const TURNS = [0, 1, -1, 2, -2, 3, -3, 4].map((count) => (count * Math.PI) / 4);

/**
 * Returns a position for each handle, as near to its anchor as possible, such that squares of side `size` at those
 * positions are inside [−extent, extent]² and do not overlap. Earlier handles have priority.
 */
export function layOutHandles(anchors: HandleAnchor[], size: number, extent: number): Point[] {
  const positions: Point[] = [];
  const clamp = (value: number): number => Math.max(size / 2 - extent, Math.min(extent - size / 2, value));
  const isFree = ([x, y]: Point): boolean =>
    positions.every((other) => Math.max(Math.abs(x - other[0]), Math.abs(y - other[1])) >= size);
  for (const { position, center } of anchors) {
    const [x, y] = position.map(clamp);
    const outwardAngle = Math.atan2(position[1] - center[1], position[0] - center[0]);
    let freePosition: Point | undefined;
    for (let distance = 0; !freePosition && distance < 2 * extent; distance += size / 8) {
      freePosition = TURNS.map((turn): Point => {
        const angle = outwardAngle + turn;
        return [clamp(x + distance * Math.cos(angle)), clamp(y + distance * Math.sin(angle))];
      }).find(isFree);
    }
    positions.push(freePosition ?? [x, y]);
  }
  return positions;
}
