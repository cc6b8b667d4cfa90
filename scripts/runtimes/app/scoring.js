import { loadModel } from "discriminant";

export const scoreRows = (modelJson, rows) => loadModel(modelJson).predictProba(rows);
