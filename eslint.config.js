import js from "@eslint/js";

const parsesMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "write"];

export default [
	js.configs.recommended,
	{
		rules: {
			"no-undef": "off", // tsc knows each environment's globals
			eqeqeq: "error",
			"no-eval": "error",
			"no-implied-eval": "error",
			"no-var": "error",
			"prefer-const": "error",
			"no-restricted-properties": [
				"error",
				...parsesMarkup.map((property) => ({ property, message: "Names must stay text." })),
			],
		},
	},
];
