import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";

const SOURCE = join(import.meta.dirname, "../../src");

function allNodes(): ts.Node[] {
  const nodes: ts.Node[] = [];
  const visit = (node: ts.Node) => {
    nodes.push(node);
    node.forEachChild(visit);
  };
  for (const name of readdirSync(SOURCE, { recursive: true, encoding: "utf8" }).filter((each) => /\.ts$/.test(each))) {
    visit(ts.createSourceFile(name, readFileSync(join(SOURCE, name), "utf8"), ts.ScriptTarget.Latest, true));
  }
  return nodes;
}

/** The ids that the source writes out: each text that is given to a property, a variable or a parameter called `rule`. */
export function findingIds(): Set<string> {
  const nodes = allNodes();
  const variables = nodes.filter(ts.isVariableDeclaration);
  const constants = new Map(variables.map(({ name, initializer }) => [name.getText(), initializer]));
  const takers = nodes
    .filter(ts.isParameter)
    .filter(({ name }) => name.getText() === "rule")
    .map((parameter) => ({
      name: ts.getNameOfDeclaration(parameter.parent)?.getText(),
      index: parameter.parent.parameters.indexOf(parameter),
    }));

  function valuesIn(node: ts.Node): (ts.Node | undefined)[] {
    if (ts.isCallExpression(node)) {
      const called = ts.isIdentifier(node.expression) && node.expression.text;
      return takers.flatMap(({ name, index }) => (name === called ? node.arguments[index] : []));
    }
    if (!(ts.isPropertyAssignment(node) || ts.isVariableDeclaration(node) || ts.isParameter(node))) return [];
    return /^(rule$|\[rule,)/.test(node.name.getText()) ? [node.initializer] : [];
  }

  function textsOf(value: ts.Node | undefined): string[] {
    if (!value) return [];
    if (ts.isStringLiteralLike(value)) return [value.text];
    if (ts.isConditionalExpression(value)) return [value.whenTrue, value.whenFalse].flatMap(textsOf);
    if (ts.isBinaryExpression(value)) return [value.left, value.right].flatMap(textsOf);
    if (ts.isAsExpression(value) || ts.isParenthesizedExpression(value)) return textsOf(value.expression);
    if (ts.isArrayLiteralExpression(value)) return textsOf(value.elements[0]);
    return ts.isIdentifier(value) && /^[A-Z_]+$/.test(value.text) ? textsOf(constants.get(value.text)) : [];
  }

  // Helpers of other files share names such as `refusal` and `invalid`, and take sentences.
  const texts = nodes.flatMap(valuesIn).flatMap(textsOf);
  return new Set(texts.filter((text) => /^[a-z0-9-]+$/.test(text)));
}
